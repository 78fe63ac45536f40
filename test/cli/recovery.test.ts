import { expect, test } from "vitest";
import { openJetStreamLog } from "../../src/log/jetstream/open.ts";
import { cliIn } from "../support/cli.ts";
import { all, worlds } from "../support/world.ts";

const newWorld = worlds();

test("a turn killed midway is interrupted, replays what was printed, and is never sent again", async () => {
  const world = newWorld();
  const turns = [
    { match: "^long", steps: [{ child: "attached" as const }, { stream: 100_000, everyMs: 10 }] },
    { match: "recall", steps: [{ report: "recall" as const }] },
  ];
  const agent = world.agent("a", { turns });
  const cli = cliIn(world);
  const running = cli.start(["run", "a", "-s", "s", "long job"]);
  await running.prints("chunk5");
  const attached = cli.start(["attach", "s", "--json"]);
  await attached.prints("chunk5");

  running.child.kill("SIGKILL");
  const { stdout: printed } = await running.ended;
  await expect.poll(agent.alive).toEqual([]);
  expect((await attached.ended).code).toBe(1);
  expect(attached.lines().at(-1)).toMatchObject({ type: "state", phase: "interrupted" });
  expect((await cli.run("ls")).stdout).toMatch(/ s +interrupted /);
  const replayed = await cli.json("replay", "s");
  expect(replayed.turns[0].status).toBe("interrupted");
  expect(replayed.turns[0].output.slice(0, printed.length)).toBe(printed);

  const next = await cli.json("send", "s", "recall");
  expect(next).toMatchObject({ status: "completed", providerSessionId: replayed.providerSessionId });
  expect(agent.prompts()).toEqual(["long job", "recall"]);
  expect(await cli.run("verify")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("no difference"),
  });
});

test("verify names the one transition that was altered", async () => {
  const world = newWorld();
  world.agent("a");
  const cli = cliIn(world);
  const { sessionId: id, revision } = await cli.json("run", "a", "hi");

  const log = await openJetStreamLog({ servers: world.nats.url, namespace: world.namespace });
  const address = { scope: "log" as const, kind: "session", id };
  const commits = (await all(log.read(address, { after: 0 }))).flat().map(({ commit }) => commit);
  commits.flatMap(({ records }) => records).find((record) => record.revision === revision).phase = "closed";
  await log.purge(address);
  let seq = 0;
  for (const commit of commits)
    ({ seq } = await log.append(address, seq, { ...commit, commit: `${commit.commit}x` }));
  await log.close();

  const { code, stdout } = await cli.run("verify", id);
  expect(code).toBe(1);
  expect(stdout).toMatch(new RegExp(`Revision ${revision} .* phase is "closed" in the log`));
});

test("replay --at gives the snapshot that was live then, and starts and appends nothing", async () => {
  const world = newWorld();
  const agent = world.agent("a");
  const runtime = await world.runtime();
  const cli = cliIn(world);
  const session = await runtime.start({ agent: "a", cwd: world.cwd, name: "s" });
  await session.prompt("first").result();
  const then = JSON.parse(JSON.stringify(await session.snapshot()));
  await session.prompt("second").result();
  await session.close();
  const [cursor, launches] = [await runtime.cursor(), agent.pids()];

  expect(await cli.json("replay", "s", "--at", `${then.revision}`)).toEqual(then);
  expect((await cli.run("replay", "s")).stdout).toMatch(
    /› first\necho: first\n.*› second\necho: second\n.*closed/s,
  );
  expect([await runtime.cursor(), agent.pids()]).toEqual([cursor, launches]);
});
