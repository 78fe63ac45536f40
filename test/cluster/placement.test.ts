import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { RepriseError } from "../../src/index.ts";
import { processLauncher } from "../../src/providers/process/launcher.ts";
import { scriptedAgent } from "../support/scripted-agent.ts";
import { worlds } from "../support/world.ts";

const newWorld = worlds();
const script = { turns: [{ match: "recall$", steps: [{ report: "recall" as const }] }] };
const mcpServers = [{ name: "tracker", command: "tracker", args: [], env: { KEY: "s3cret" } }];

/** A session with one turn behind it, whose host has left. */
async function storedSession(world, options = {}) {
  const first = await world.runtime();
  const session = await first.start({ agent: "a", cwd: world.cwd, name: "story", ...options });
  await session.prompt("hello").result();
  await first.dispose();
}

function anotherHome(world) {
  mkdirSync(join(world.root, "other-home"));
  return join(world.root, "other-home");
}

const noSuchFolder = () => Promise.reject(new RepriseError("invalid-argument", "There is no such folder."));

describe("a host that cannot run a session", () => {
  const lacks = {
    "the agent": () => ({ agents: {} }),
    "the folder": () => ({ launcher: { ...processLauncher, check: noSuchFolder, launch: noSuchFolder } }),
    "the secret settings": (world) => ({ home: anotherHome(world) }),
  };

  test.each(Object.keys(lacks))(
    "for want of %s leaves it to one that can, even when it is asked itself",
    async (what) => {
      const world = newWorld();
      const agent = world.agent("a", script);
      await storedSession(world, { mcpServers });
      const able = await world.runtime({ adopt: true });
      const unable = await world.runtime({ adopt: true, ...lacks[what](world) });
      // A host that has served a request is listening.
      await (await able.start({ agent: "a", cwd: world.cwd })).close();

      const session = await unable.get("story");
      expect(await session.prompt("recall").result()).toMatchObject({
        status: "completed",
        output: 'recall: ["hello"]',
      });
      expect(agent.prompts()).toEqual(["hello", "recall"]);
    },
  );

  test("says what it lacks when no other host can either", async () => {
    const world = newWorld();
    world.agent("a", script);
    await storedSession(world);
    const session = await (await world.runtime({ adopt: true, agents: {} })).get("story");
    expect(await session.prompt("recall").result()).toMatchObject({
      status: "failed",
      error: { code: "agent-not-found" },
    });
  });
});

describe("a session on a new host", () => {
  test("without the agent's own session files says so, and the fork that it offers carries on", async () => {
    const world = newWorld();
    world.agent("a", script);
    await storedSession(world);
    const sameAgentElsewhere = scriptedAgent(script, join(world.root, "other-machine"));
    const session = await (await world.runtime({ agents: { a: sameAgentElsewhere.config } })).get("story");

    const result = await session.prompt("go on").result();
    expect(result).toMatchObject({ status: "failed", resumeRejected: true });
    expect(result.error.message).toMatch(/cannot continue its session.*reprise fork story/);
    expect(sameAgentElsewhere.prompts()).toEqual([]);

    const fork = await session.fork();
    expect(await fork.prompt("recall").result()).toMatchObject({ status: "completed" });
    expect(sameAgentElsewhere.prompts()).toEqual([
      expect.stringContaining("User: hello\n\nAgent: echo: hello"),
    ]);
  });

  test("without its secret settings says so, and the fork that it offers names what it lacks", async () => {
    const world = newWorld();
    const agent = world.agent("a", script);
    await storedSession(world, { mcpServers });
    const session = await (await world.runtime({ home: anotherHome(world) })).get("story");

    const { status, error } = await session.prompt("go on").result();
    expect([status, error.code]).toEqual(["failed", "secret-unavailable"]);
    expect(error.message).toMatch(/on this host.*reprise fork/);
    expect(agent.prompts()).toEqual(["hello"]);

    const fork = await session.fork();
    expect((await fork.prompt("recall").result()).output).toContain("hello");
    expect((await fork.snapshot()).origin.omitted).toContainEqual(expect.stringContaining("MCP servers"));
  });
});
