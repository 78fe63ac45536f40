import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliIn } from "../support/cli.ts";
import { worlds } from "../support/world.ts";

const newWorld = worlds();

test.each(["claude", "codex"])(
  "requests of the real %s, detached, are answered from the CLI, over HTTP, and by one of two that race",
  async (agent) => {
    const world = newWorld();
    const cli = cliIn(world);
    const runtime = await world.runtime();
    const server = cli.start(["serve", "--port", "0", "--json"], {
      env: { REPRISE_TOKEN: "a-token-for-this-test" },
    });
    await server.prints("\n");
    const made = (file: string) => existsSync(join(world.cwd, file));
    const overHttp = (requestId: string, optionId: string) =>
      fetch(`${server.lines()[0].url}/sessions/s/permissions/${requestId}`, {
        method: "POST",
        headers: { authorization: "Bearer a-token-for-this-test", "content-type": "application/json" },
        body: JSON.stringify({ optionId }),
      });
    const askedToMake = async (file: string) => {
      await cli.json("run", agent, "-s", "s", "--detach", "--approve", "ask", `RUN touch ${file}`);
      await expect.poll(async () => (await runtime.snapshot("s")).requests).toHaveLength(1);
      expect(made(file)).toBe(false);
      return (await runtime.snapshot("s")).requests[0].requestId;
    };

    await cli.json("answer", "s", await askedToMake("cli.txt"), "allow_once");
    expect([(await cli.run("attach", "s")).code, made("cli.txt")]).toEqual([0, true]);

    expect((await overHttp(await askedToMake("http.txt"), "allow_once")).ok).toBe(true);
    expect([(await cli.run("attach", "s")).code, made("http.txt")]).toEqual([0, true]);

    const contested = await askedToMake("race.txt");
    const [fromCli, fromHttp] = await Promise.all([
      cli.run("answer", "s", contested, "allow_once", "--json"),
      overHttp(contested, "reject_once"),
    ]);
    expect([fromCli.code, fromHttp.status]).toEqual(fromHttp.ok ? [1, 200] : [0, 409]);
    expect((fromHttp.ok ? fromCli.lines()[0] : await fromHttp.json()).error.code).toBe("request-settled");
    await cli.run("attach", "s");
    expect(made("race.txt")).toBe(!fromHttp.ok);
  },
);
