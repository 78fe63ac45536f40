// Events as server-sent messages.
import type { z } from "@hono/zod-openapi";
import type { WatchEvent } from "../../index.ts";
import type * as views from "../views.ts";
import { type RuntimeState, runtimeStateOf } from "./states.ts";

export interface Frame {
  sessionId: string;
  current: boolean;
  /** Absent for what is not in the log, and so cannot be resumed from. */
  cursor: string | undefined;
  text: string;
}

export function frameOf(event: WatchEvent, current: boolean): Frame {
  const { type, sessionId, cursor } = event;
  if (type === "state") return stateFrame(sessionId, runtimeStateOf(event), current, cursor);
  const data = { kind: "event", sessionPath: sessionId, sessionCurrent: current, event } as const;
  return frame(data, type === "deleted" ? undefined : cursor);
}

export function stateFrame(
  sessionPath: string,
  runtimeState: RuntimeState,
  sessionCurrent: boolean,
  cursor?: string,
): Frame {
  return frame({ kind: "runtime_state", sessionPath, sessionCurrent, runtimeState }, cursor);
}

function frame(data: z.input<typeof views.Frame>, cursor: string | undefined): Frame {
  const text = `${cursor === undefined ? "" : `id: ${cursor}\n`}data: ${JSON.stringify(data)}\n\n`;
  return { sessionId: data.sessionPath, current: data.sessionCurrent, cursor, text };
}

export function bytesOf(frames: Frame[]): Uint8Array {
  return Buffer.from(frames.map(({ text }) => text).join(""));
}
