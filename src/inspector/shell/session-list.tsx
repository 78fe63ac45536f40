import { useRef, useState } from "preact/hooks";
import type { SessionSummary } from "../../index.ts";
import type { Reading } from "../data/use-reading.ts";
import { age, nameOf, spent } from "../ui/format.ts";
import { Problem } from "../ui/notice.tsx";
import { Status } from "../ui/status.tsx";
import { useKeys } from "../ui/use-keys.ts";
import { useNow } from "../ui/use-now.ts";
import { goTo, linkTo } from "./route.ts";

const PAGE = 200;

export function SessionList({ reading, openId }: { reading: Reading<SessionSummary[]>; openId?: string }) {
  const [filter, setFilter] = useState("");
  const [shown, setShown] = useState(PAGE);
  const input = useRef<HTMLInputElement>(null);
  const now = useNow(30_000);
  const sessions = (reading.value ?? [])
    .filter(({ name, title, sessionId, agent, cwd }) =>
      [name, title, sessionId, agent, cwd].join("\n").toLowerCase().includes(filter.trim().toLowerCase()),
    )
    // By birth rather than by activity, so that rows do not trade places under the pointer.
    .sort((one, other) => other.createdAt - one.createdAt);

  const show = (session?: SessionSummary) => session && goTo({ session: session.sessionId });
  const place = sessions.findIndex(({ sessionId }) => sessionId === openId);
  useKeys({
    j: () => show(sessions[place + 1]),
    k: () => show(sessions[Math.max(0, place - 1)]),
    "/": () => input.current?.focus(),
  });

  return (
    <>
      <input
        ref={input}
        hidden={!reading.value?.length}
        class="filter"
        type="search"
        aria-label="Filter sessions"
        placeholder="Filter sessions"
        value={filter}
        onInput={({ currentTarget }) => setFilter(currentTarget.value)}
        onKeyDown={({ key }) => key === "Enter" && show(sessions[0])}
      />
      <ul class="sessions">
        {sessions.slice(0, shown).map((session) => (
          <li key={session.sessionId}>
            <a
              href={linkTo({ session: session.sessionId })}
              aria-current={session.sessionId === openId ? "page" : undefined}
            >
              <span class="name">{nameOf(session)}</span>
              <span class="aside">{age(now - session.updatedAt)}</span>
              <span class="about">
                <Status session={session} /> · {session.agent}
              </span>
              <span class="aside">{spent(session.usage)}</span>
            </a>
          </li>
        ))}
        <li class="list-end muted">
          {reading.error?.status && reading.error.code !== "disposed" ? (
            <Problem>{reading.error.message}</Problem>
          ) : (
            !reading.value && "Loading…"
          )}
          {filter && sessions.length === 0 && "No session matches."}
          {sessions.length > shown && (
            <button type="button" onClick={() => setShown(shown + PAGE)}>
              Show more
            </button>
          )}
        </li>
      </ul>
    </>
  );
}
