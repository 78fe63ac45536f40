import type { Runtime } from "../../index.ts";
import { isAfter, parseCursor } from "../../tooling.ts";
import type { Client } from "./client.ts";
import type { Feed } from "./feed.ts";
import { bytesOf, frameOf } from "./frames.ts";

/** Reads the log to a client at the client's own pace, until the shared watch has nothing more for it. */
export async function catchUp(runtime: Runtime, feed: Feed, client: Client, after: string): Promise<void> {
  const { sessionId: session, ended: signal } = client;
  const join = (cursor: string): boolean => {
    if (isAfter(feed.position(session), parseCursor(cursor))) return false;
    client.catchingUp = false;
    client.hadUpTo = cursor;
    return true;
  };
  client.catchingUp = true;
  if (join(after)) return;
  try {
    for await (const event of runtime.watch({ session, after, signal })) {
      if (event.type === "deleted") continue;
      const frame = frameOf(event, event.sessionId === feed.states.current);
      if (client.wants(frame)) client.send(bytesOf([frame]));
      if (join(event.cursor)) return;
      await client.room();
    }
  } catch {
    // The status is long sent. The client comes back with its last id, and is told the cause then.
  }
  client.close();
}
