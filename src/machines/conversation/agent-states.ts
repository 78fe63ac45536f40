// The life of an agent within a conversation, from launch to exit. Sessions and sides share it, and
// differ in what comes before and after: each has a state with the id `gone`.
import { and, not, or } from "xstate";
import { withTimer } from "../chart.ts";
import { profileOf } from "./context.ts";
import { act } from "./events.ts";
import { kit } from "./kit.ts";
import * as ownership from "./ownership.ts";
import * as requests from "./requests.ts";
import * as settings from "./settings.ts";
import * as start from "./start.ts";
import { abandonSteers } from "./steering.ts";
import * as stop from "./stop.ts";
import * as turn from "./turn.ts";
import { noteUsage } from "./usage.ts";

const clear = (timer: string) => act((context) => ({ set: { timers: withTimer(context, timer) } }));
const stopAgent = (force: boolean) => act(() => ({ effects: [{ type: "stop", force }] }));

const noteOpened = [act(start.sessionOpened), act(start.checkPromises)];

const starting = kit.createStateConfig({
  initial: "launching",
  entry: [act(turn.takeItem), act(start.launch)],
  always: { guard: "startAbandoned", target: "#killing" },
  states: {
    launching: {
      always: { guard: "closing", target: "#killing" },
      on: {
        "agent.ready": [
          { guard: "mustDelete", target: "#discarding", actions: act(start.agentReady) },
          { target: "opening", actions: [act(start.agentReady), act(settings.planSettings)] },
        ],
      },
    },
    // A close waits here, so that a provider session in the making is not left behind unnamed.
    opening: {
      entry: act(start.openSession),
      exit: clear("step"),
      on: {
        "open.done": [
          { guard: "historyMayTrail", target: "settling", actions: noteOpened },
          { target: "configuring", actions: noteOpened },
        ],
        "open.failed": [
          { guard: "mayRetry", target: "waitingToRetry" },
          { guard: "nothingToLose", target: "opening", reenter: true, actions: act(start.startAfresh) },
          { target: "#exiting", actions: act(start.openFailed) },
        ],
        "timer.step": { target: "#killing", actions: act(start.requestTimedOut) },
      },
    },
    waitingToRetry: {
      entry: act(start.waitToRetry),
      exit: clear("step"),
      always: { guard: "closing", target: "#exiting" },
      on: { "timer.step": "opening" },
    },
    // Replayed history must have passed before a prompt is sent, or it would count as the answer.
    settling: {
      entry: act(turn.awaitQuiet),
      exit: [clear("quiet"), clear("step")],
      on: {
        "timer.quiet": [{ guard: "stillTalking", actions: act(turn.extendQuiet) }, { target: "configuring" }],
        "timer.step": "configuring",
      },
    },
    configuring: {
      entry: act(settings.applyNextSetting),
      exit: clear("step"),
      always: [
        { guard: and([or(["hasFailed", "closing"]), "mustDiscard"]), target: "#discarding" },
        { guard: or(["hasFailed", "closing"]), target: "#releasing" },
        { guard: not("hasSettings"), target: "#ready", actions: act(start.started) },
      ],
      on: {
        "setting.done": { target: "configuring", reenter: true, actions: act(settings.settingApplied) },
        "setting.failed": { actions: act(start.settingFailed) },
        "timer.step": { target: "#killing", actions: act(start.settingTimedOut) },
      },
    },
  },
});

const toRest = [{ guard: "mustDiscard", target: "#discarding" }, { target: "#releasing" }] as const;

const ready = (configurable: boolean) =>
  kit.createStateConfig({
    id: "ready",
    entry: act((context, { at }) => ({
      set: { timers: withTimer(context, "idle", at + (context.host?.idleMs ?? 0)) },
    })),
    exit: clear("idle"),
    always: [
      { guard: "hasTurn", target: "#turn" },
      { guard: and(["mustStop", "mustDiscard"]), target: "#discarding" },
      { guard: "mustStop", target: "#releasing" },
      ...(configurable ? ([{ guard: "hasSettings", target: "#reconfiguring" }] as const) : []),
      { guard: "hasWork", target: "#turn", actions: act(turn.takeItem) },
    ],
    on: { "timer.idle": toRest, evict: toRest },
  });

const reconfiguring = kit.createStateConfig({
  id: "reconfiguring",
  entry: act(settings.applyNextSetting),
  exit: clear("step"),
  always: [
    { guard: "startAbandoned", target: "#killing" },
    { guard: not("hasSettings"), target: "#ready", actions: act(start.started) },
  ],
  on: {
    "setting.done": { target: "#reconfiguring", reenter: true, actions: act(settings.settingApplied) },
    "setting.failed": [
      { guard: "agentIsLost", target: "#killing" },
      { target: "#ready", actions: act(settings.changeRefused) },
    ],
    "timer.step": { target: "#killing", actions: act(start.settingTimedOut) },
  },
});

const running = kit.createStateConfig({
  id: "turn",
  initial: "working",
  entry: act(turn.sendPrompt),
  states: {
    working: {
      initial: "prompting",
      on: {
        "prompt.done": { target: "draining", actions: act(turn.promptDone) },
        "prompt.failed": [
          { guard: "agentIsLost", target: "#killing", actions: act(turn.failTurn) },
          { target: "draining", actions: act(turn.failTurn) },
        ],
      },
      states: {
        prompting: {
          always: [
            { guard: "hasVerdict", target: "cancelling" },
            { guard: "hasRequests", target: "awaitingAnswer" },
          ],
        },
        awaitingAnswer: {
          always: [
            { guard: "hasVerdict", target: "cancelling" },
            { guard: not("hasRequests"), target: "prompting" },
          ],
        },
        cancelling: {
          entry: [
            act((context, { at }) => ({
              set: { timers: withTimer(context, "step", at + profileOf(context).cancelGraceMs) },
              effects: [{ type: "cancel" }],
            })),
            act(requests.cancelRequests),
          ],
          exit: clear("step"),
          on: { "timer.step": "#killing" },
        },
      },
    },
    draining: {
      entry: [act(requests.cancelRequests), act(turn.awaitQuiet)],
      exit: [clear("quiet"), clear("step")],
      always: {
        guard: and([not("outputMayTrail"), not("awaitsSteer")]),
        target: "#ready",
        actions: act(turn.endTurn),
      },
      on: {
        "timer.quiet": [
          { guard: "stillTalking", actions: act(turn.extendQuiet) },
          { guard: "awaitsSteer", actions: clear("quiet") },
          { target: "#ready", actions: act(turn.endTurn) },
        ],
        "timer.step": { target: "#ready", actions: [act(abandonSteers), act(turn.endTurn)] },
      },
    },
  },
});

const stopping = kit.createStateConfig({
  initial: "releasing",
  on: { "agent.stuck": { actions: act(stop.reportStuck) } },
  states: {
    discarding: {
      id: "discarding",
      entry: act(stop.discard),
      exit: clear("step"),
      on: {
        "discard.done": { target: "exiting", actions: act(stop.discarded) },
        "discard.failed": { target: "exiting", actions: act(stop.discardFailed) },
        "timer.step": { target: "killing", actions: act(stop.discardFailed) },
      },
    },
    releasing: {
      id: "releasing",
      entry: act(stop.release),
      exit: clear("step"),
      on: {
        "release.done": "exiting",
        "release.failed": { target: "exiting", actions: act(stop.releaseFailed) },
        "timer.step": "exiting",
      },
    },
    exiting: {
      id: "exiting",
      entry: stopAgent(false),
      // Asked a second time, it stops being polite.
      on: { close: { guard: "closing", target: "killing" } },
    },
    killing: { id: "killing", entry: [act(requests.expireRequests), stopAgent(true)] },
  },
});

/** Only a `configurable` conversation can change its settings while its agent runs. */
export const live = ({ configurable }: { configurable: boolean }) =>
  kit.createStateConfig({
    id: "live",
    initial: "starting",
    on: {
      cancel: [
        { guard: "forced", target: "#killing", actions: act(turn.cancel) },
        { actions: act(turn.cancel) },
      ],
      "timer.turn": { actions: act(turn.timeOut) },
      "agent.asked": { actions: act(requests.receiveRequest) },
      "agent.withdrew": { actions: act(requests.withdrawRequest) },
      "agent.usage": { actions: act(noteUsage) },
      "agent.modeChanged": { actions: act(settings.followMode) },
      "agent.exited": {
        target: "#gone",
        actions: [
          act(stop.explainFailedStart),
          act(turn.failTurn),
          act(requests.expireRequests),
          act(abandonSteers),
          act(turn.endTurn),
          act(stop.agentGone),
        ],
      },
      activated: {
        target: "#recovering",
        actions: [
          act(requests.expireRequests),
          act(abandonSteers),
          act(ownership.interrupt),
          act(turn.endTurn),
          act(ownership.holdAfterCrash),
          act(ownership.takeOver),
        ],
      },
    },
    states: {
      starting,
      ready: ready(configurable),
      ...(configurable && { reconfiguring }),
      turn: running,
      stopping,
    },
  });

/** A dead host may have left its agent behind. Nothing new starts until that one is gone. */
export const recovering = kit.createStateConfig({
  id: "recovering",
  entry: act(ownership.reap),
  on: {
    "agent.exited": { target: "#gone", actions: act(stop.agentGone) },
    activated: { target: "#recovering", reenter: true, actions: act(ownership.takeOver) },
  },
});
