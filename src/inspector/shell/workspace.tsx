import { useEffect, useState } from "preact/hooks";
import type { SessionSummary } from "../../index.ts";
import { useReading } from "../data/use-reading.ts";
import { SessionView } from "../session/session-view.tsx";
import { nameOf } from "../ui/format.ts";
import { IconButton } from "../ui/icon.tsx";
import { Notice } from "../ui/notice.tsx";
import { useKeys } from "../ui/use-keys.ts";
import { KeysDialog } from "./keys-dialog.tsx";
import { NewSessionDialog } from "./new-session-dialog.tsx";
import { useRoute } from "./route.ts";
import { SessionList } from "./session-list.tsx";
import { switchTheme } from "./theme.ts";

const LIST_PAUSE_MS = 400;

export function Workspace({ connected }: { connected: boolean }) {
  const [route, seek] = useRoute();
  const [dialog, setDialog] = useState<"new" | "keys">();
  const sessions = useReading<SessionSummary[]>(
    "/sessions",
    ({ type }) => type === "state" || type === "imported" || type === "deleted" || type === "damaged",
    LIST_PAUSE_MS,
  );
  const list = sessions.value ?? [];
  const open = list.find(({ sessionId, name }) => route.session === sessionId || route.session === name);
  const asking = list.filter(({ requests }) => requests.length > 0).length;
  const title = `${asking > 0 ? `(${asking}) ` : ""}${open ? `${nameOf(open)} · ` : ""}Reprise`;
  useEffect(() => {
    document.title = title;
  }, [title]);
  useKeys({ n: () => setDialog("new"), "?": () => setDialog("keys"), t: switchTheme });
  const closeDialog = () => setDialog(undefined);
  const none = sessions.value?.length === 0;

  return (
    <div
      class="workspace"
      data-showing={route.session || none ? "session" : "list"}
      data-connected={connected}
    >
      {!connected && (
        <p class="offline" role="alert">
          <strong>Disconnected.</strong> This is the last known state. Reconnecting…
        </p>
      )}
      <nav class="sidebar" aria-label="Sessions">
        <header class="bar">
          <img src="/inspector/icon.svg" alt="" width="20" height="20" />
          <strong class="grow">Reprise</strong>
          <IconButton icon="keys" label="Keyboard shortcuts" keys="?" onClick={() => setDialog("keys")} />
          <IconButton icon="theme" label="Switch light and dark" keys="t" onClick={switchTheme} />
          <IconButton icon="plus" label="New session" keys="n" onClick={() => setDialog("new")} />
        </header>
        <SessionList reading={sessions} openId={open?.sessionId} />
      </nav>
      <main class="main">
        {route.session ? (
          <SessionView key={route.session} session={route.session} revision={route.revision} seek={seek} />
        ) : (
          sessions.value && (
            <Notice title={none ? "No sessions yet" : "Choose a session"}>
              <p>
                {none ? (
                  <>
                    Start one here, or run <code>reprise run demo "hello"</code> and watch it appear.
                  </>
                ) : (
                  <>
                    Watch it live, or open any moment of its past. <kbd>j</kbd> and <kbd>k</kbd> move through
                    the list.
                  </>
                )}
              </p>
              <button type="button" class={none ? "primary" : ""} onClick={() => setDialog("new")}>
                Start a session
              </button>
            </Notice>
          )
        )}
      </main>
      {dialog === "new" && <NewSessionDialog recent={list[0]} onClose={closeDialog} />}
      {dialog === "keys" && <KeysDialog onClose={closeDialog} />}
    </div>
  );
}
