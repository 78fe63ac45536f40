// The life of a session. What happens while it has an agent is in conversation/agent-states.ts.
import { and, not } from "xstate";
import { defineChart } from "./chart.ts";
import { live, recovering } from "./conversation/agent-states.ts";
import { type ConversationContext, UNBORN } from "./conversation/context.ts";
import { act, type ConversationEffect, type ConversationEvent } from "./conversation/events.ts";
import * as inbox from "./conversation/inbox.ts";
import { kit } from "./conversation/kit.ts";
import * as ownership from "./conversation/ownership.ts";
import { phaseOf } from "./conversation/phase.ts";
import { answerRequest } from "./conversation/requests.ts";
import { requestSettings } from "./conversation/settings.ts";
import * as steering from "./conversation/steering.ts";
import { cancel } from "./conversation/turn.ts";

const machine = kit.createMachine({
  id: "session",
  context: UNBORN,
  initial: "unborn",
  always: { guard: "haltIsOver", actions: act(inbox.resume) },
  on: {
    "inbox.add": { actions: [act(inbox.accept), act(steering.steerOnArrival)] },
    "inbox.edit": { actions: act(inbox.edit) },
    "inbox.move": { actions: act(inbox.move) },
    "inbox.drop": { actions: act(inbox.drop) },
    "inbox.claim": { actions: act(inbox.claim) },
    "inbox.pause": { actions: act(inbox.pause) },
    "inbox.resume": { actions: act(inbox.resume) },
    "inbox.steer": { actions: act(steering.steerQueued) },
    "steer.done": { actions: act(steering.steerDone) },
    "steer.failed": { actions: act(steering.steerFailed) },
    configure: { actions: act(requestSettings) },
    describe: {
      actions: act((context, { title = context.title, visible = context.visible }) => ({
        set: { title, visible },
      })),
    },
    answer: { actions: act(answerRequest) },
    cancel: { actions: act(cancel) },
    close: { actions: act(ownership.requestEnd) },
    delete: { actions: act(ownership.requestEnd) },
    leave: { actions: act(ownership.leave) },
  },
  states: {
    unborn: {
      on: { create: { target: "resting", actions: act(ownership.create) } },
    },
    // No agent runs. Any of these states starts one when there is work.
    resting: {
      id: "gone",
      initial: "stopped",
      always: [
        { guard: "mustDelete", target: "live" },
        { guard: and(["deleting", not("mustDiscard")]), target: "deleted" },
        {
          guard: "closing",
          target: ".closed",
          actions: act(() => ({ set: { ending: null, interrupted: false } })),
        },
        { guard: "hasWork", target: "live" },
      ],
      on: {
        activated: { actions: act(ownership.takeOver) },
        configure: [
          { guard: "startWanted", target: "live", actions: act(requestSettings) },
          { actions: act(requestSettings) },
        ],
      },
      states: {
        stopped: {
          always: {
            guard: "wasInterrupted",
            target: "interrupted",
          },
        },
        interrupted: {},
        closed: {},
      },
    },
    live: live({ configurable: true }),
    recovering,
    // Its host now removes the records.
    deleted: { type: "final" },
  },
});

export const sessionChart = defineChart<ConversationContext, ConversationEvent, ConversationEffect>(machine, {
  version: 1,
  phase: phaseOf,
});
