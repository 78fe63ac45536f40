import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliIn } from "../support/cli.ts";
import { worlds } from "../support/world.ts";
import { clientOf, serve, serveCommand } from "./serving.ts";

const newWorld = worlds();
const endless = { turns: [{ steps: [{ say: "working" }, { wait: "cancel" }] }] };

test("serve prints its URL and a login link, and on SIGTERM ends its streams and agents and keeps the queue", async () => {
  const world = newWorld();
  const agent = world.agent("a", endless);
  const cli = cliIn(world);
  const server = await serveCommand(cli, world);
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  await server.command.prints(`${server.url}/#token=${server.token}`, "stderr");
  expect(statSync(join(world.home, "token")).mode & 0o777).toBe(0o600);

  const id = await server.start();
  const stream = await server.events();
  await server.send(id, "work");
  await server.send(id, "later");
  await expect.poll(() => stream.events("text")).toHaveLength(1);
  server.command.child.kill("SIGTERM");
  expect(await server.command.ended).toMatchObject({ code: 0 });
  await stream.ended;
  expect(agent.alive()).toEqual([]);

  const restarted = await serveCommand(cli, world);
  expect(restarted.token).toBe(server.token);
  expect((await restarted.get(`/sessions/${id}`)).body).toMatchObject({
    turns: [{ status: "aborted", output: "working" }],
    paused: true,
    inbox: [{ input: "later" }],
  });
});

test("a token from the environment is used and not logged, and a port that is taken is explained", async () => {
  const world = newWorld();
  const cli = cliIn(world);
  const command = cli.start(["serve", "--port", "0", "--json"], { env: { REPRISE_TOKEN: "of-my-own" } });
  await command.prints("\n");
  const [{ url }] = command.lines();
  expect((await clientOf(url, world.cwd, "of-my-own").get("/sessions")).status).toBe(200);
  await command.prints("#token=", "stderr");
  expect(command.printed.stderr).not.toContain("of-my-own");

  const second = await cli.run("serve", "--port", new URL(url).port);
  expect(second).toMatchObject({ code: 2, stderr: expect.stringMatching(/in use.*--port/) });
});

test("a session whose host is killed stops showing as executing", async () => {
  const world = newWorld();
  world.agent("a", endless);
  const server = await serve(world);
  const owner = cliIn(world).start(["run", "a", "-s", "doomed", "work"]);
  await owner.prints("working");
  await server.untilPhase("doomed", "executing");

  owner.child.kill("SIGKILL");
  await server.untilPhase("doomed", "interrupted");
});
