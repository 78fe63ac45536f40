import { cpSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { all } from "../support/world.ts";
import { startChild } from "./children.ts";
import {
  FAILOVER_SCRIPT,
  killLeaderMidTurn,
  loseOwnerMidTurn,
  noAgentLeft,
  WHOLE_STREAM,
} from "./failovers.ts";
import { variablesFor } from "./hosts.ts";
import { type NatsCluster, REPOSITORY, startCluster } from "./nats-cluster.ts";
import { openSite } from "./site.ts";

let folder: string;
let cluster: NatsCluster;

beforeAll(async () => {
  folder = realpathSync(mkdtempSync(join(tmpdir(), "reprise-cluster-")));
  cluster = await startCluster(folder);
  await cluster.ready();
  if (!cluster.syncsAlways) console.log(`nats-server ${cluster.version} runs without sync_interval.`);
});
afterAll(async () => {
  await cluster?.stop();
  rmSync(folder, { recursive: true, force: true });
});

async function newSite() {
  const site = await openSite(cluster, folder, FAILOVER_SCRIPT);
  onTestFinished(site.close);
  return site;
}

describe("three nodes that run deploy/nats.conf", () => {
  test("keep three replicas, sync each write where they can, and want a password", async () => {
    expect((await cluster.streamInfo("REPRISE")).config).toMatchObject({ num_replicas: 3, storage: "file" });
    for (const node of cluster.nodes) {
      const { jetstream, auth_required } = await node.settings();
      expect([jetstream.config.sync_always ?? false, auth_required]).toEqual([cluster.syncsAlways, true]);
    }
  });

  test("serve one session through two hosts that have only the files of the Docker image", async () => {
    const image = join(folder, "image");
    for (const file of ["package.json", "dist"])
      cpSync(join(REPOSITORY, file), join(image, file), { recursive: true });
    const env = {
      ...variablesFor(cluster.servers),
      REPRISE_HOME: join(image, "home"),
      REPRISE_TOKEN: "token",
    };
    const serve = async () => {
      const args = [join(image, "dist/bin/reprise.js"), "serve", "--port", "0"];
      const host = startChild(process.execPath, args, { env, log: join(image, "hosts.log") });
      onTestFinished(() => host.kill("SIGTERM"));
      const [url] = await host.says(/http:\/\/[\d.]+:\d+/);
      const headers = { authorization: "Bearer token", "content-type": "application/json" };
      return async (path: string, body?: object) =>
        (
          await fetch(url + path, { headers, method: body ? "POST" : "GET", body: JSON.stringify(body) })
        ).json();
    };
    const [one, two] = await Promise.all([serve(), serve()]);

    const { sessionPath } = await one("/sessions", { agent: "demo", cwd: image });
    await two(`/inbox/items?session=${sessionPath}`, { input: "hello", idempotencyKey: "k" });
    await expect
      .poll(() => one(`/inbox/receipt?session=${sessionPath}&key=k`))
      .toMatchObject({ status: "completed" });
  });

  test.each([
    ["is seen dead on the same machine", "here"],
    ["falls silent on another machine", "elsewhere"],
  ] as const)("move the session of a killed host that %s", async (_, where) => {
    const site = await newSite();
    const { id, heir, after } = await loseOwnerMidTurn(site, "kill", where);
    expect(after).toMatchObject({
      turns: [{ status: "interrupted", output: "so far" }],
      inbox: [{ input: "recall" }],
      paused: true,
    });
    await noAgentLeft(site);

    await heir.call("resumeInbox", id);
    const { turns } = await site.snapshotWhen(id, ({ turns }) => turns[1]?.endRevision);
    expect(turns[1]).toMatchObject({ status: "completed", output: 'recall: ["work"]' });
    expect(site.agent.prompts()).toEqual(["work", "recall"]);
    expect((await site.reader.verify(id))[0].difference).toBeUndefined();
    await heir.call("close", id);
  });

  test("fence a host that wakes after losing its lease: it appends nothing and kills its agent", async () => {
    const site = await newSite();
    const { id, owner, after } = await loseOwnerMidTurn(site, "freeze", "elsewhere");
    await site.snapshotWhen(id, ({ phase }) => phase === "interrupted" || phase === "idle");
    const stored = () =>
      Promise.all([false, true].map((provider) => all(site.reader.records(id, { provider }))));
    const before = await stored();
    // No other machine can reach this agent, which goes on talking to its frozen host.
    expect(site.agent.alive()).toHaveLength(1);
    site.agent.openGate("work");

    owner.thaw();
    await noAgentLeft(site);
    const newEpochs = (await stored()).map((records, index) =>
      records.slice(before[index].length).filter(({ epoch }) => epoch < after.epoch),
    );
    expect(newEpochs).toEqual([[], []]);
    expect((await site.reader.snapshot(id)).turns).toMatchObject([
      { status: "interrupted", output: "so far" },
    ]);
    // It lives on, as one host among others.
    expect(await owner.call("prompt", id, "hello")).toMatchObject({ status: "completed" });
    expect((await site.reader.verify(id))[0].difference).toBeUndefined();
  });

  test("lose no output when the stream's leader is killed in the middle of a turn", async () => {
    const site = await newSite();
    const { heard, result } = await killLeaderMidTurn(site, cluster);
    const whole = `before ${WHOLE_STREAM}`;
    expect(heard).toBe(whole);
    expect(result).toMatchObject({ status: "completed", output: whole });
    const { turns, epoch } = await site.snapshotWhen(result.sessionId, () => true);
    expect({ turns, epoch }).toMatchObject({ turns: [{ status: "completed", output: whole }], epoch: 1 });
    expect(site.agent.prompts()).toEqual(["stream"]);
  });
});
