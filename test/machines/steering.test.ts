import { expect, test } from "vitest";
import { UNBORN } from "../../src/machines/conversation/context.ts";
import { steerDone, steerQueued } from "../../src/machines/conversation/steering.ts";

test("a steer that comes back keeps its place among prompts of the same millisecond", () => {
  const inbox = ["first", "steer", "last"].map((id) => ({ id, prompt: { text: id }, acceptedAt: 7 }));
  const running = { ...UNBORN, inbox, sent: true, capabilities: { steer: true } };
  const steering = { ...running, ...steerQueued(running, { itemId: "steer" }).set };
  expect(steering.inbox).toHaveLength(2);
  expect(steerDone(steering, { itemId: "steer", delivered: false }).set).toEqual({ inbox, steering: [] });
});
