// The named guards of the session and side charts.
import { setup } from "xstate";
import { type ConversationContext, profileOf } from "./context.ts";
import type { Event } from "./events.ts";
import { nextItem, runsOn } from "./inbox.ts";
import { mayRetryOpen, mayStartAfresh } from "./start.ts";
import { mustDiscard } from "./stop.ts";

function drains(context: ConversationContext): boolean {
  const { quietMs, capMs } = profileOf(context).drain;
  return quietMs > 0 && capMs > 0;
}

export const kit = setup({
  types: {} as { context: ConversationContext; events: Event },
  guards: {
    hasWork: ({ context }) => runsOn(context.host, nextItem(context)),
    hasTurn: ({ context }) => context.turn !== null,
    hasSettings: ({ context }) => context.toApply.length > 0,
    hasRequests: ({ context }) => context.requests.length > 0,
    hasVerdict: ({ context }) => context.verdict !== null,
    hasFailed: ({ context }) => context.failure !== null,
    haltIsOver: ({ context }) => context.paused === "halt" && context.inbox.length === 0 && !context.turn,
    awaitsSteer: ({ context }) => context.steering.length > 0,
    startWanted: ({ event }) => event.type === "configure" && event.start,
    startAbandoned: ({ context }) => context.verdict !== null || context.host === null,
    closing: ({ context }) => context.ending === "close",
    deleting: ({ context }) => context.ending === "delete" || context.ending === "forget",
    wasInterrupted: ({ context }) => context.interrupted,
    mustDiscard: ({ context }) => mustDiscard(context),
    mustDelete: ({ context }) => context.ending === "delete" && context.host !== null && mustDiscard(context),
    mustStop: ({ context }) => {
      const next = nextItem(context);
      return !context.host || context.ending !== null || (next !== undefined && !runsOn(context.host, next));
    },
    mayRetry: ({ context, event }) => "error" in event && mayRetryOpen(context, event.error),
    nothingToLose: ({ context, event }) => "error" in event && mayStartAfresh(context, event.error),
    historyMayTrail: ({ context, event }) => "replays" in event && event.replays && drains(context),
    outputMayTrail: ({ context }) => drains(context),
    stillTalking: ({ context, event }) =>
      "lastOutputAt" in event && event.lastOutputAt + profileOf(context).drain.quietMs > event.at,
    agentIsLost: ({ event }) =>
      "error" in event && ["agent-exited", "limit-exceeded"].includes(event.error.code),
    forced: ({ context, event }) =>
      event.type === "cancel" &&
      event.force === true &&
      context.turn !== null &&
      (event.turnId ?? context.turn.id) === context.turn.id,
  },
});
