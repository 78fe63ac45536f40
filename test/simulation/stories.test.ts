// Interleavings that the simulator found, set up by hand: a seed means another run after any change to the source.
import { expect, test } from "vitest";
import { sessionAddress } from "../../src/actors/addresses.ts";
import { startHost } from "./hosts.ts";
import type { HostKind, Scenario } from "./scenario.ts";
import { World } from "./world.ts";

/** A world in which nothing goes wrong but what the test arranges. */
function calmWorld(scenario: Partial<Scenario> = {}) {
  const world = new World(1);
  world.healed = true;
  Object.assign(world.scenario, {
    latencyMs: 1,
    liveAgents: 32,
    idleMs: 400,
    logTimeoutMs: 12_000,
    ...scenario,
  });
  return {
    world,
    host: (kind: HostKind = "resident") => startHost(world, kind, world.hosts.length),
    pause(host, ms: number) {
      host.process.pausedUntil = world.time.now() + ms;
    },
    /** Lets time pass until the work has settled. */
    async settle<T>(work: Promise<T>): Promise<T> {
      let settled = false;
      void Promise.allSettled([work]).then(() => {
        settled = true;
      });
      await world.run(120_000, () => settled);
      expect(world.violation).toBeUndefined();
      expect(settled, "settled within two minutes").toBe(true);
      return work;
    },
    lifeOf: (id: string) => world.ledger.lifeOf(sessionAddress(id)),
  };
}

const LAZY = { agent: "threads", lazy: true };

test("a prompt that waited in a stopped host's socket is not accepted a second time", async () => {
  const { world, host, pause, settle } = calmWorld();
  const [owner, sender] = [host(), host()];
  const { id } = await settle(owner.runtime.start(LAZY));
  const session = await settle(sender.runtime.get(id));
  pause(owner, 20_000);
  await settle(session.prompt("#1 echo").result());
  // By now the sender has let the session go, and the old owner takes it anew for the old request.
  await world.run(30_000);
  expect(world.violation).toBeUndefined();
  expect(world.agents.prompted).toEqual(["#1"]);
});

test("a host that has been overtaken does not answer a cancel from what it remembers", async () => {
  const { world, host, pause, settle, lifeOf } = calmWorld();
  const [first, second] = [host(), host()];
  const stale = await settle(first.runtime.start(LAZY));
  pause(first, 7000);
  const turn = (await settle(second.runtime.get(stale.id))).prompt("#1 hang");
  await world.run(6990);
  expect(lifeOf(stale.id).turn).toBeDefined();
  await settle(stale.cancel());
  expect((await settle(turn.result())).status).toBe("aborted");
});

test("taking a silent host's lease fences that host, even with nothing to run", async () => {
  const { world, host, pause, settle, lifeOf } = calmWorld();
  const owner = host();
  const { id } = await settle(owner.runtime.start(LAZY));
  pause(owner, 20_000);
  const server = host("adopting");
  await world.run(9000);
  expect(lifeOf(id).epoch).toBe(2);
  expect(lifeOf(id).writer).toBe(server.process);
});

test("a host that is stopped between an ack and its prompt does not send it after losing the session", async () => {
  const { world, host, pause, settle, lifeOf } = calmWorld();
  const owner = host();
  const session = await settle(owner.runtime.start({ agent: "threads" }));
  host("adopting");
  session.prompt("#1 echo");
  await world.run(1000, () => lifeOf(session.id).sent.length > 0);
  pause(owner, 20_000);
  await world.run(25_000);
  expect([...world.ledger.items.values()].map(({ fate }) => fate)).toEqual(["interrupted"]);
  expect(world.agents.prompted).toEqual([]);
  expect(world.agents.alive()).toEqual([]);
});

test("an idle side gives its place to accepted work", async () => {
  const { host, settle } = calmWorld({ liveAgents: 1 });
  const session = await settle(host().runtime.start(LAZY));
  const side = await settle(session.side());
  expect((await settle(session.prompt("#1 echo").result())).status).toBe("completed");
  await expect(settle(side.prompt("#2 echo").result())).rejects.toMatchObject({ code: "side-expired" });
});

test("a lease that could not be given up on a full store is given up later", async () => {
  const { world, host, settle, lifeOf } = calmWorld();
  const sender = host("transient");
  const session = await settle(sender.runtime.start(LAZY));
  const added = session.inbox.add("#1 echo");
  await world.run(1000, () => lifeOf(session.id).queue.length > 0);
  // Longer than the sender keeps offering the session to a background host.
  world.storeFullUntil = world.time.now() + 30_000;
  await settle(added);
  host("adopting");
  await world.run(40_000);
  expect(world.agents.prompted).toEqual(["#1"]);
});

test("a session that is deleted before its creation is acknowledged stays deleted", async () => {
  const { world, host, settle, lifeOf } = calmWorld();
  const { runtime, core } = host();
  const { append } = core.log;
  core.log.append = async (...attempt) => {
    core.log.append = append;
    return append(...attempt).then((outcome) => world.hosts[0].process.sleep(500).then(() => outcome));
  };
  const started = runtime.start({ ...LAZY, id: "brief" });
  started.catch(() => {});
  await world.run(100);
  await settle((await settle(runtime.get("brief"))).delete({ force: true }));
  await expect(settle(started)).rejects.toMatchObject({ code: "interrupted" });
  expect(lifeOf("brief")).toBeUndefined();
});

test("an agent whose host lets go of it is killed, even if the first signal fails", async () => {
  const { world, host, settle } = calmWorld();
  const session = await settle(host().runtime.start({ agent: "threads" }));
  let failures = 1;
  world.strikes = (kind) => kind === "failed signal" && failures-- > 0;
  await settle(session.delete({ force: true }));
  expect(failures).toBeLessThan(1);
  expect(world.agents.alive()).toEqual([]);
});

test("a reader whose session is deleted under it is not told of damage", async () => {
  const { world, host, settle } = calmWorld();
  const session = await settle(host().runtime.start(LAZY));
  await settle(session.prompt(`${" ".repeat(5000)}#1 fail`).result());
  const { runtime, core } = host();
  const { get } = core.log.blobs;
  core.log.blobs.get = (...blob) => session.delete({ force: true }).then(() => get(...blob));
  await expect(settle(runtime.snapshot(session.id))).rejects.toMatchObject({ code: "session-not-found" });
  expect(world.ledger.lives.every(({ purged }) => purged)).toBe(true);
});

test("an edit that was stored keeps its blob, though its second delivery is refused", async () => {
  const { world, host, pause, settle, lifeOf } = calmWorld({ logTimeoutMs: 20_000 });
  const [owner, editor, other] = [host(), host(), host()];
  const session = await settle(owner.runtime.start(LAZY));
  await settle(session.inbox.pause());
  const { itemId } = await settle(session.inbox.add("#1 echo"));
  const long = `${" ".repeat(5000)}#2 fail`;
  const edited = (await settle(editor.runtime.get(session.id))).inbox.edit(itemId, long);
  edited.catch(() => {});
  await world.run(1000, () => lifeOf(session.id).transitions.at(-1).event.type === "inbox.edit");
  owner.process.crash("crash before ack");
  pause(editor, 6000);
  await settle((await settle(other.runtime.get(session.id))).inbox.resume());
  await expect(settle(edited)).rejects.toMatchObject({ code: "item-not-found" });
  expect((await settle(other.runtime.snapshot(session.id))).turns[0].prompt).toBe(long);
});

test("a host that is stopped while it deletes also removes the processes that its successor launched", async () => {
  const { world, host, pause, settle } = calmWorld();
  const [deleter, successor] = [host(), host()];
  const session = await settle(deleter.runtime.start(LAZY));
  await settle(session.prompt("#1 echo").result());
  const elsewhere = await settle(successor.runtime.get(session.id));
  const providers = async () => [...(await world.store.counts("log", "provider")).keys()];

  const deleted = session.delete({ force: true });
  await world.run(1000, () => world.ledger.lives.some(({ purged }) => purged));
  pause(deleter, 20_000);
  await settle(elsewhere.prompt("#2 echo").result());
  expect(await providers()).toContain(`${session.id}-2`);
  await settle(deleted);

  expect(await providers()).toEqual([]);
});
