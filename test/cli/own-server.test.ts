import { readdirSync, readFileSync } from "node:fs";
import { connect } from "@nats-io/transport-node";
import { expect, test } from "vitest";
import { cliIn, freshHome } from "../support/cli.ts";
import { scriptedAgent } from "../support/scripted-agent.ts";

test("first commands started at once share one server, which doctor describes and stop ends", async () => {
  const world = freshHome();
  const agent = scriptedAgent({ turns: [{ match: "stall", steps: [{ wait: "forever" }] }] }, world.root);
  world.agents.a = agent.config;
  const cli = cliIn(world);
  await Promise.all([
    cli.json("run", "a", "-s", "one", "hi"),
    cli.json("run", "a", "-s", "two", "hi"),
    cli.json("run", "a", "-s", "three", "--detach", "stall"),
  ]);
  await expect.poll(agent.prompts).toContain("stall");

  const { nats } = await cli.json("doctor");
  const dial = () => connect({ servers: nats.url, token: readFileSync(nats.credentialsFile, "utf8") });
  await (await dial()).close();
  expect(await cli.json("stop")).toEqual({ backgroundHosts: 1, localServer: true });
  expect(agent.alive()).toEqual([]);
  await expect(dial()).rejects.toThrow();

  const sessions = await cli.json("ls");
  expect(sessions.map(({ name, phase }) => `${name} ${phase}`).sort()).toEqual([
    "one idle",
    "three idle",
    "two idle",
  ]);
});

test("stop and agents start nothing", async () => {
  const world = freshHome();
  const cli = cliIn(world);
  expect(await cli.run("stop")).toMatchObject({ code: 0, stdout: "Nothing was running.\n" });
  expect(await cli.json("agents")).toContainEqual(expect.objectContaining({ name: "demo", installed: true }));
  expect(readdirSync(world.home)).toEqual([]);
});
