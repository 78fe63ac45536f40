import type { SessionSummary } from "../../index.ts";

function statusOf({ error, requests, phase, paused }: SessionSummary): [word: string, tone: string] {
  if (error) return ["damaged", "bad"];
  if (requests.length > 0) return ["asking", "attention"];
  if (phase === "executing" || phase === "finishing") return [phase, "busy"];
  if (phase === "interrupted") return [phase, "bad"];
  return paused ? ["paused", "attention"] : [phase, phase];
}

export function Status({ session }: { session: SessionSummary }) {
  const [word, tone] = statusOf(session);
  return (
    <span class="status" data-tone={tone}>
      {word}
    </span>
  );
}
