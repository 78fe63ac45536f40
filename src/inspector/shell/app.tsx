import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { signIn } from "../data/api.ts";
import { type Connection, connect } from "../data/feed.ts";
import { Notice } from "../ui/notice.tsx";
import { takeToken } from "./route.ts";
import { SignIn } from "./sign-in.tsx";
import { Workspace } from "./workspace.tsx";

export function App() {
  const [connection, setConnection] = useState<Connection>("connecting");
  // Each new object is a new attempt to connect.
  const [attempt, setAttempt] = useState(() => ({ token: takeToken() }));

  useLayoutEffect(() => {
    const takeNewToken = () => {
      const token = takeToken();
      if (token) setAttempt({ token });
    };
    addEventListener("hashchange", takeNewToken);
    return () => removeEventListener("hashchange", takeNewToken);
  }, []);

  useEffect(() => {
    // A link with an old token is harmless to a browser that has a good cookie.
    const signedIn = attempt.token ? signIn(attempt.token).catch(() => {}) : Promise.resolve();
    const connected = signedIn.then(() => connect(setConnection));
    return () => void connected.then((disconnect) => disconnect());
  }, [attempt]);

  if (connection === "connecting") return <Notice title="Connecting…" waiting />;
  if (connection === "unauthorized") {
    return <SignIn refused={Boolean(attempt.token)} onDone={() => setAttempt({ token: undefined })} />;
  }
  return <Workspace connected={connection === "connected"} />;
}
