// The life of a side: one agent process, any number of turns, and no way back once it has ended.
import { defineChart } from "./chart.ts";
import { live, recovering } from "./conversation/agent-states.ts";
import { type ConversationContext, UNBORN } from "./conversation/context.ts";
import { act, type ConversationEffect, type ConversationEvent } from "./conversation/events.ts";
import { accept, claim, resume } from "./conversation/inbox.ts";
import { kit } from "./conversation/kit.ts";
import * as ownership from "./conversation/ownership.ts";
import { phaseOf } from "./conversation/phase.ts";
import { answerRequest } from "./conversation/requests.ts";
import { expire, SIDE_EXPIRED } from "./conversation/side-terms.ts";

const refuseExpired = act(() => ({ refuse: SIDE_EXPIRED }));

const machine = kit.createMachine({
  id: "side",
  context: UNBORN,
  initial: "unborn",
  always: { guard: "haltIsOver", actions: act(resume) },
  on: {
    "inbox.add": [{ guard: "closing", actions: refuseExpired }, { actions: act(accept) }],
    "inbox.claim": { actions: act(claim) },
    answer: { actions: act(answerRequest) },
    close: { actions: act(ownership.requestEnd) },
    leave: { actions: act(ownership.leave) },
  },
  states: {
    unborn: {
      on: { create: { target: "live", actions: act(ownership.create) } },
    },
    live: live({ configurable: false }),
    recovering,
    // The records stay a while for late readers.
    closed: {
      id: "gone",
      entry: act(expire),
      on: {
        create: { actions: refuseExpired },
        activated: { actions: act(ownership.takeOver) },
        "inbox.add": { actions: refuseExpired },
        close: {},
        "timer.purge": "deleted",
      },
    },
    deleted: { type: "final", entry: act(() => ({ set: { timers: {} } })) },
  },
});

export const sideChart = defineChart<ConversationContext, ConversationEvent, ConversationEffect>(machine, {
  version: 1,
  phase: phaseOf,
});
