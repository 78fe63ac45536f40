import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { Agent, type IncomingMessage, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { programPath } from "../../src/shared/installation.ts";
import type { AgentScript } from "../../src/testing.ts";
import { startChild, until } from "../cluster/children.ts";
import { startNats } from "../support/nats.ts";
import { scriptedAgent } from "../support/scripted-agent.ts";

export const MIB = 1024 * 1024;
const TOKEN = "test-token";

/** `reprise serve` with default limits and a 512 MiB heap, on a server of its own, for one test. */
export async function smallHost(script: AgentScript = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "reprise-limits-")));
  const home = join(root, "home");
  mkdirSync(home);
  const agent = scriptedAgent(script, root);
  writeFileSync(join(home, "config.json"), JSON.stringify({ agents: { a: agent.config } }));
  const nats = await startNats();
  const host = startChild(
    process.execPath,
    ["--max-old-space-size=512", programPath("reprise"), "serve", "--port", "0"],
    {
      env: { PATH: process.env.PATH, REPRISE_HOME: home, REPRISE_NATS_URL: nats.url, REPRISE_TOKEN: TOKEN },
      log: join(root, "host.log"),
    },
  );
  const connections = new Agent({ keepAlive: true });
  onTestFinished(async () => {
    const { crashed } = host;
    connections.destroy();
    await host.kill();
    await until("the agents to die with their host", () => agent.alive().length === 0);
    await nats.stop();
    rmSync(root, { recursive: true, force: true });
    expect(crashed, host.output()).toBe(false);
  });
  const [url] = await host.says(/http:\/\/127\.0\.0\.1:\d+/);

  function open(route: string, body?: object | string) {
    const [method, path] = route.split(" ");
    const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
    return new Promise<IncomingMessage>((resolve, reject) => {
      request(url + path, { method, headers, agent: connections }, resolve)
        .on("error", reject)
        .end(typeof body === "object" ? JSON.stringify(body) : body);
    });
  }
  async function call(route: string, body?: object | string) {
    const response = await open(route, body);
    return { ...((await json(response)) as Record<string, never>), http: response.statusCode };
  }

  async function newSession() {
    const { sessionPath: id } = await call("POST /sessions", { agent: "a", cwd: root });
    const add = (input: string, more = {}) => call(`POST /inbox/items?session=${id}`, { input, ...more });
    let turns = 0;
    /** Resolves with the prompt's receipt, once its turn has ended. */
    async function finish(input: string) {
      const key = `turn-${++turns}`;
      expect(await add(input, { idempotencyKey: key })).toMatchObject({ http: 202 });
      return until("the turn to end", async () => {
        const receipt = await call(`GET /inbox/receipt?session=${id}&key=${key}`);
        return receipt.status !== "queued" && receipt.status !== "running" && receipt;
      });
    }
    /** The same, with the turn as it is stored. */
    const run = (input: string) =>
      finish(input).then(async () => (await call(`GET /sessions/${id}?turns=1`)).turns[0]);
    return { id, add, finish, run };
  }
  return { agent, nats, home, open, call, newSession };
}

/** Prints how long `work` took. No test asserts on that. */
export async function timed<T>(what: string, work: () => Promise<T>) {
  const began = performance.now();
  const outcome = await work();
  console.log(`${what}: ${Math.round(performance.now() - began)} ms`);
  return outcome;
}
