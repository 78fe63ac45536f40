import { expect, test } from "vitest";
import { cliIn } from "../support/cli.ts";
import { worlds } from "../support/world.ts";

const newWorld = worlds();

// Node cannot open a pseudo-terminal, so the command is told that its pipes are one.
const PRETEND = "process.stdin.isTTY = process.stderr.isTTY = true";
const NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(PRETEND)}`;
const COLOUR = /\[3\dm/;

function askedOnATerminal(NO_COLOR?: string) {
  const world = newWorld();
  const permission = { title: "ls\x1b]; rm -r build\x07" };
  world.agent("a", { turns: [{ steps: [{ permission }] }] }, { env: { NODE_OPTIONS: "" } });
  const cli = cliIn(world);
  const env = { NODE_OPTIONS, NO_COLOR, TERM: "xterm" };
  return { cli, running: cli.start(["run", "a", "-s", "s", "hi"], { stdin: null, env }) };
}

test("on a terminal the user is asked, in colour, and sees all of what is to be approved", async () => {
  const { running } = askedOnATerminal();
  await running.prints("y or n: ", "stderr");
  // What is typed in the first moment is taken for typing ahead.
  await expect.poll(() => running.child.stdin.write("y\n") && running.printed.stdout).toContain("allowed");

  const { code, stderr } = await running.ended;
  expect(code).toBe(0);
  expect(stderr).toContain("ls\\u{1b}]; rm -r build\\u{7}");
  expect(stderr).toMatch(COLOUR);
});

test("a question that is answered elsewhere is withdrawn, and NO_COLOR is honoured", async () => {
  const { cli, running } = askedOnATerminal("1");
  await running.prints("y or n: ", "stderr");
  await cli.json("answer", "s", "r1", "reject_once");

  const { code, stdout, stderr } = await running.ended;
  expect({ code, stdout }).toEqual({ code: 0, stdout: "denied\n" });
  expect(stderr).toContain("y or n: \n! denied: ls");
  expect(stderr).not.toMatch(COLOUR);
});
