import { notFound } from "../actors/addresses.ts";
import type { Reply } from "../actors/conversation/operations.ts";
import type { Command } from "../machines/conversation/events.ts";
import { hasCode } from "../shared/errors.ts";
import type { ApprovalPolicy, SideCapabilities } from "../shared/session.ts";
import type { RequestAnswer, Side, Turn } from "./api/handles.ts";
import type { PromptOptions, RecordsOptions, SnapshotOptions } from "./api/options.ts";
import type { RequestStatus, Snapshot, StoredRecord } from "./api/views.ts";
import { answerOf } from "./arguments.ts";
import type { Core } from "./core.ts";
import { readRecords, requestStatus } from "./reading/records.ts";
import { replay } from "./reading/snapshot.ts";
import type { OpenSide } from "./sides.ts";
import type { Followers } from "./turns/follower.ts";
import type { Target } from "./turns/submission.ts";
import { TurnHandle, type TurnSetting } from "./turns/turn-handle.ts";

/** What a handle on a session and one on a side do alike. */
export class ConversationHandle {
  readonly id: string;
  readonly #setting: TurnSetting;
  readonly #approve: ApprovalPolicy | undefined;

  constructor(setting: TurnSetting, approve?: ApprovalPolicy) {
    this.id = setting.target.address.id;
    this.#setting = setting;
    this.#approve = approve;
  }

  /** For tooling that reads more of the log than a handle offers. */
  static settingOf(handle: object): TurnSetting {
    return (handle as ConversationHandle).#setting;
  }

  prompt(text: string, options: PromptOptions = {}): Turn {
    return new TurnHandle(this.#setting, text, { ...options, approve: options.approve ?? this.#approve });
  }

  async cancel({ force = false }: { force?: boolean } = {}): Promise<void> {
    await command(this.#setting, { type: "cancel", force });
  }

  async answer(requestId: string, answer: RequestAnswer): Promise<void> {
    const { core, target } = this.#setting;
    await core.router.send(target.address, {
      type: "answer",
      incarnation: target.incarnation,
      requestId: String(requestId),
      answer: answerOf(answer),
    });
  }

  request(requestId: string): Promise<RequestStatus> {
    return requestStatus(this.#setting.core, this.#setting.target.address, requestId);
  }

  async snapshot(options?: SnapshotOptions): Promise<Snapshot> {
    const { address, incarnation } = this.#setting.target;
    const { snapshot, position } = await replay(this.#setting.core, address, options);
    if (incarnation !== undefined && position.state.context.incarnation !== incarnation)
      throw notFound(address);
    return snapshot;
  }

  records(options?: RecordsOptions): AsyncIterable<StoredRecord> {
    return readRecords(this.#setting.core, this.#setting.target.address, options);
  }

  async close(): Promise<void> {
    await command(this.#setting, { type: "close" });
  }
}

export class SideHandle extends ConversationHandle implements Side {
  readonly scope = "side";
  readonly parentId: string;
  readonly capabilities: SideCapabilities;

  constructor(core: Core, followers: Followers, { address, incarnation, parentId, capabilities }: OpenSide) {
    super(settingFor(core, followers, { address, incarnation }));
    this.parentId = parentId;
    this.capabilities = capabilities;
  }

  /** Closing what has ended already succeeds, and never touches a later side with the same id. */
  override async close(): Promise<void> {
    await super
      .close()
      .catch((error) => (hasCode(error, "side-expired") ? undefined : Promise.reject(error)));
  }
}

export function settingFor(core: Core, followers: Followers, target: Target): TurnSetting {
  let last: Promise<unknown> = Promise.resolve();
  const inOrder = <T>(work: () => Promise<T>): Promise<T> => {
    const done = last.then(work);
    last = done.catch(() => {});
    return done;
  };
  return { core, followers, target, inOrder };
}

/** Sends a command behind the prompts that this handle has submitted, so that `prompt(); cancel()` means what it says. */
export async function command<Asked extends Command>(
  { core, target, inOrder }: TurnSetting,
  asked: Asked,
): Promise<Reply<Asked>> {
  await inOrder(async () => {});
  return core.router.send(target.address, { incarnation: target.incarnation, ...asked });
}
