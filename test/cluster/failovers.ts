// The failover stories. The tests check what they return, and `npm run chaos` also times them.
import { until } from "./children.ts";
import type { NatsCluster } from "./nats-cluster.ts";
import type { Site } from "./site.ts";

const CHUNKS = 200;
export const WHOLE_STREAM = Array.from({ length: CHUNKS }, (_, index) => `chunk${index + 1} `).join("");

export const FAILOVER_SCRIPT = {
  turns: [
    { match: "^stream", steps: [{ say: "before " }, { gate: "stream" }, { stream: CHUNKS, everyMs: 5 }] },
    {
      match: "^work",
      steps: [{ say: "so far" }, { gate: "work" }, { say: ", and too late" }, { wait: "forever" }],
    },
    { match: "recall$", steps: [{ report: "recall" }] },
  ],
} as const;

/** Kills the leader of the log's stream while the agent talks. */
export async function killLeaderMidTurn(site: Site, cluster: NatsCluster) {
  const leader = await cluster.leaderOf("REPRISE");
  const runtime = await site.runtime();
  const session = await runtime.start(site.session);
  const turn = session.prompt("stream");
  let heard = "";
  let killedAt: number | undefined;
  for await (const event of turn) {
    if (event.type !== "text") continue;
    if (heard === "") site.agent.openGate("stream");
    heard += event.text;
    if (killedAt === undefined && heard.includes("chunk1 ")) {
      killedAt = performance.now();
      await leader.process.kill();
    }
  }
  const result = await turn.result();
  return { leader, heard, result, ms: performance.now() - killedAt };
}

/** Strikes a host that is in the middle of a turn, with a prompt queued, and waits for a second to take over. */
export async function loseOwnerMidTurn(site: Site, how: "kill" | "freeze", where: "here" | "elsewhere") {
  const [owner, heir] = await Promise.all(
    ["one", "two"].map((machine) => site.host(where === "elsewhere" ? { machine } : {})),
  );
  const id: string = await owner.call("start", site.session);
  await owner.call("add", id, "work");
  await owner.call("add", id, "recall");
  const before = await site.snapshotWhen(id, ({ turns }) => turns[0]?.output === "so far");
  const struckAt = performance.now();
  await owner[how]();
  const after = await site.snapshotWhen(
    id,
    ({ epoch, turns }) => epoch > before.epoch && turns[0].endRevision,
  );
  return { id, owner, heir, after, ms: performance.now() - struckAt };
}

export const noAgentLeft = (site: Site) =>
  until("the agent to be gone", () => site.agent.alive().length === 0);
