import type { Moment, Timeline } from "../../tooling.ts";
import { api, sessionPath } from "../data/api.ts";
import { count } from "../ui/format.ts";
import { IconButton } from "../ui/icon.tsx";
import { useKeys } from "../ui/use-keys.ts";

/** Without a revision, follow the session live. */
export type Seek = (revision: number | undefined) => void;

export function Scrubber({ moment, revision, seek }: { moment: Moment; revision?: number; seek: Seek }) {
  const { head, snapshot } = moment;
  const at = revision ?? head;
  const go = (to: number) => seek(to >= head ? undefined : Math.max(1, to));
  const share = (value: number) => `${(100 * (value - 1)) / Math.max(1, head - 1)}%`;
  const ends = snapshot.turns.flatMap(({ endRevision }) => endRevision ?? []);

  useKeys({
    ArrowLeft: ({ shiftKey }) => go(at - (shiftKey ? 10 : 1)),
    ArrowRight: ({ shiftKey }) => go(at + (shiftKey ? 10 : 1)),
    "[": () => go(ends.findLast((end) => end < at) ?? 1),
    "]": () => nextEnd(snapshot.sessionId, at).then(go, () => {}),
    l: () => seek(undefined),
  });

  return (
    <div class="bar scrubber">
      <IconButton
        icon="left"
        label="Previous revision"
        keys="←"
        disabled={at <= 1}
        onClick={() => go(at - 1)}
      />
      <IconButton
        icon="right"
        label="Next revision"
        keys="→"
        disabled={!revision}
        onClick={() => go(at + 1)}
      />
      <input
        type="range"
        class="grow"
        aria-label="Revision"
        min={1}
        max={head}
        value={at}
        style={{ "--reached": share(at) }}
        onInput={({ currentTarget }) => go(currentTarget.valueAsNumber)}
      />
      <span class="position" style={{ minWidth: `${count(head).length * 2 + 3}ch` }}>
        <strong>{count(at)}</strong> / {count(head)}
      </span>
      <button
        type="button"
        class="live"
        aria-pressed={!revision}
        title="Follow live (l)"
        onClick={() => seek(undefined)}
      >
        Live
      </button>
    </div>
  );
}

/** The first turn to end after a revision is not in that revision's snapshot, so the server looks ahead. */
async function nextEnd(sessionId: string, revision: number): Promise<number> {
  const path = `/inspector${sessionPath(sessionId, "timeline")}`;
  const { endRevision } = await api<Timeline>("GET", path, { query: { revision } });
  return endRevision ?? Number.POSITIVE_INFINITY;
}
