import { spawn } from "node:child_process";
import { once } from "node:events";
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { cliIn } from "../support/cli.ts";
import { all, worlds } from "../support/world.ts";
import { serveCommand } from "./serving.ts";

const newWorld = worlds();
const SEED = Number(process.env.SEED ?? 4);
const [POSTERS, EACH] = [8, 125];
const PATIENT = { timeout: 90_000 };

const plan = fc.record({
  repeats: fc.array(
    fc.array(fc.oneof(fc.constant([]), fc.array(fc.constantFrom(0, 0, 1, 40), { maxLength: 2 })), {
      minLength: EACH,
      maxLength: EACH,
    }),
    { minLength: POSTERS, maxLength: POSTERS },
  ),
  killsAfter: fc.tuple(...[100, 400, 700].map((min) => fc.integer({ min, max: min + 200 }))),
});

test("1,000 keyed follow-ups reach the agent once and in order, though the server is killed", {
  timeout: 300_000,
}, async ({ annotate }) => {
  const [{ repeats, killsAfter }] = fc.sample(fc.noBias(plan), { seed: SEED, numRuns: 1 });
  const world = newWorld();
  const agent = world.agent("a");
  const cli = cliIn(world);
  const urlFile = join(world.root, "url");
  function announce(url) {
    writeFileSync(`${urlFile}.new`, url);
    renameSync(`${urlFile}.new`, urlFile);
  }
  let server = await serveCommand(cli, world);
  const session = await server.start();
  announce(server.url);

  const acks = [];
  const posters = repeats.map((own, index) => {
    const orders = { urlFile, token: server.token, session, name: `p${index}`, repeats: own };
    const child = spawn(process.execPath, [join(import.meta.dirname, "poster.mjs"), JSON.stringify(orders)], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void child.kill());
    createInterface(child.stdout).on("line", (line) => acks.push(JSON.parse(line)));
    return once(child, "close");
  });
  for (const acknowledged of killsAfter) {
    await expect.poll(() => new Set(acks.map(({ key }) => key)).size, PATIENT).toBeGreaterThan(acknowledged);
    announce("");
    server.command.child.kill("SIGKILL");
    await server.command.ended;
    server = await serveCommand(cli, world);
    announce(server.url);
    expect((await server.post(`/inbox/resume?session=${session}`)).status).toBe(200);
  }
  expect(await Promise.all(posters)).toEqual(posters.map(() => [0, null]));
  await expect.poll(() => server.phaseOf(session), { ...PATIENT, interval: 200 }).toBe("idle");

  // Every acknowledgement of a key named the same item, and the log accepted exactly those items.
  const keyOf = new Map(acks.map(({ itemId, key }) => [itemId, key]));
  expect(keyOf.size).toBe(POSTERS * EACH);
  const runtime = await world.runtime();
  const accepted = (await all(runtime.records(session)))
    .flatMap((record) => record.announced ?? [])
    .flatMap(({ type, itemId }) => (type === "accepted" ? [keyOf.get(itemId)] : []));
  expect(accepted).toHaveLength(POSTERS * EACH);
  for (const poster of repeats.keys()) {
    const inOrder = Array.from({ length: EACH }, (_, index) => `p${poster}-${index}`);
    expect(accepted.filter((key) => key.startsWith(`p${poster}-`))).toEqual(inOrder);
  }

  const { turns } = (await server.get(`/sessions/${session}`)).body;
  const interrupted = turns.filter(({ status }) => status !== "completed").map(({ prompt }) => prompt);
  expect(interrupted.length).toBeLessThanOrEqual(killsAfter.length);
  for (const key of interrupted) {
    expect((await server.get(`/inbox/receipt?key=${key}&session=${session}`)).body.status).toBe(
      "interrupted",
    );
  }
  const arrived = agent.prompts();
  expect(arrived).toEqual(accepted.filter((key) => !interrupted.includes(key) || arrived.includes(key)));

  const retried = acks.filter(({ failures }) => failures > 0).length;
  await annotate(
    `seed ${SEED}: ${acks.length} acknowledgements (${retried} after a failure), ${killsAfter.length} kills, ${arrived.length} arrived, ${interrupted.length} interrupted`,
  );
});
