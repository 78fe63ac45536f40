// acpx is a real ACP client that knows nothing of Reprise. Behind Reprise is the real Codex.
import { execFile } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { programPath } from "../../src/shared/installation.ts";
import { cliIn } from "../support/cli.ts";
import { worlds } from "../support/world.ts";

const newWorld = worlds();

// acpx prefers to resume, so for it to load, the offer to resume is hidden from it.
test.each([
  ["session/resume", "cat"],
  ["session/load", `sed -u 's/"resume":{}/"unused":{}/'`],
])(
  "acpx prompts, approves, cancels, and carries on with %s after Reprise was killed",
  async (method, filter) => {
    const world = newWorld();
    const runtime = await world.runtime();
    const [script, pidFile, requests] = ["reprise.sh", "pid", "requests"].map((file) =>
      join(world.root, file),
    );
    writeFileSync(
      script,
      `echo $$ > "${pidFile}"; exec "${process.execPath}" "${programPath("reprise")}" acp codex < <(tee -a "${requests}") > >(${filter})`,
    );
    const options = { cwd: world.cwd, env: cliIn(world).env };
    const acpx = async (...args: string[]) =>
      (
        await promisify(execFile)(
          "acpx",
          ["--agent", `bash ${script}`, "--approve-all", "--ttl", "30", ...args],
          options,
        )
      ).stdout;
    onTestFinished(async () => void (await acpx("sessions", "close")));
    await acpx("sessions", "new");

    expect(await acpx("prompt", "hello")).toContain("echo: hello");
    const [{ sessionId }] = await runtime.list();
    const lastTurn = async () => (await runtime.snapshot(sessionId)).turns.at(-1);
    const streaming = () =>
      expect.poll(lastTurn).toMatchObject({ status: "running", output: expect.stringContaining("chunk1") });

    await acpx("prompt", "RUN touch a.txt");
    expect(existsSync(join(world.cwd, "a.txt"))).toBe(true);
    expect((await lastTurn()).parts).toContainEqual(
      expect.objectContaining({ resolution: expect.objectContaining({ by: "user" }) }),
    );

    const cancelled = acpx("prompt", "SLOW 600");
    await streaming();
    await acpx("cancel");
    expect(await cancelled).toContain("cancelled");
    expect((await lastTurn()).status).toBe("aborted");

    const killed = acpx("prompt", "SLOW 601").catch(() => {});
    await streaming();
    process.kill(Number(readFileSync(pidFile, "utf8")), "SIGKILL");
    await killed;
    expect((await lastTurn()).status).toBe("interrupted");

    writeFileSync(requests, "");
    expect(await acpx("prompt", "RECALL")).toContain('recall: ["hello","RUN touch a.txt"');
    expect(readFileSync(requests, "utf8")).toContain(`"method":"${method}"`);
    expect(await runtime.list()).toMatchObject([{ sessionId, turnCount: 5 }]);
  },
);
