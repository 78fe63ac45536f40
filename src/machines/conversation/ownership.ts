// Hosts come and go: creation, taking over after a crash, and leaving in good order.
import type { ErrorInfo } from "../../shared/errors.ts";
import type { Announcement } from "../../shared/events.ts";
import type { ConversationContext, PendingSetting } from "./context.ts";
import type { Decided, On } from "./events.ts";
import { forgetWaiters, halt } from "./inbox.ts";
import { abortTurn, judge, NO_TURN } from "./turn.ts";

const HOST_DIED: ErrorInfo = {
  code: "interrupted",
  message:
    "The host died or fell silent during this turn. The agent may have acted on the prompt, so it is not sent again.",
};

export function create(_: ConversationContext, { definition, settings, host, at }: On<"create">): Decided {
  const toApply = settings.map((setting): PendingSetting => ({ setting, reason: "create" }));
  return { set: { ...definition, host, toApply, createdAt: at } };
}

export function takeOver(context: ConversationContext, { host, imported }: On<"activated">): Decided {
  if (!imported) return { set: { host } };
  // A file from elsewhere must not start work here, nor choose what is approved.
  const inbox = context.inbox.map(({ id, prompt, acceptedAt }) => ({ id, prompt, acceptedAt }));
  const settings = context.settings.filter(({ kind }) => kind === "model");
  const { set, announce } = halt(context);
  return {
    set: { ...set, host, imported, inbox, settings, toApply: [], approve: "reads", ending: null },
    announce,
  };
}

/** A prompt that may have reached the agent is never sent again; one that cannot have goes back. */
export function interrupt(context: ConversationContext): Decided {
  const { turn, sent, verdict, inbox, turnCount } = context;
  if (!turn || verdict) return {};
  if (sent)
    return { set: { ...judge(context, { status: "interrupted", error: HOST_DIED }).set, interrupted: true } };
  const requeued: Announcement = { type: "requeued", turnId: turn.id };
  return {
    set: { ...NO_TURN, inbox: [turn, ...inbox], turnCount: turnCount - 1, interrupted: true },
    announce: [requeued],
  };
}

/** Waiters may have died with the host. Those who live hear `paused` and claim their items again. */
export function holdAfterCrash(context: ConversationContext): Decided {
  const { set, announce } = context.interrupted || context.paused ? halt(context) : {};
  return {
    set: {
      ...set,
      inbox: set ? forgetWaiters(context.inbox, () => true) : context.inbox,
      ending: context.ending === "close" ? "close" : null,
      starting: false,
      failure: null,
      timers: {},
    },
    announce,
  };
}

export function reap({ launches }: ConversationContext): Decided {
  return { effects: [{ type: "reap", launch: launches }] };
}

export function leave(context: ConversationContext): Decided {
  const { host, turn, inbox } = context;
  if (!host) return {};
  // A transient host that has finished its own turn hands the rest on instead of holding it.
  const { set, announce } = turn || !host.transient ? halt(context) : {};
  const aborted = abortTurn(context, "The turn was cancelled because its host shut down.").set;
  return {
    set: { ...set, ...aborted, host: null, inbox: forgetWaiters(inbox, (waiter) => waiter === host.id) },
    announce,
  };
}

export function requestEnd(context: ConversationContext, { type }: On<"close" | "delete">): Decided {
  const { set, announce } = halt(context);
  const aborted = abortTurn(context, `The turn was cancelled to ${type} the session.`).set;
  return { set: { ...set, ...aborted, ending: context.ending === "delete" ? "delete" : type }, announce };
}
