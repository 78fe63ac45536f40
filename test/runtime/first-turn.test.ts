import { describe, expect, test } from "vitest";
import { all, firstOf, worlds } from "../support/world.ts";

const newWorld = worlds();

describe.each(["acp", "codex"] as const)("a session with an agent that speaks %s", (protocol) => {
  test("streams a turn, stores it, and carries on in a new process", async () => {
    const world = newWorld();
    const agent = world.agent("a", { protocol, turns: [{ match: "recall", steps: [{ report: "recall" }] }] });
    const first = await world.runtime();
    const session = await first.start({ agent: "a", cwd: world.cwd, name: "story" });

    const turn = session.prompt("hello");
    const events = await all(turn);
    expect(events.flatMap((event) => (event.type === "text" ? [event.text] : [])).join("")).toBe(
      "echo: hello",
    );
    expect(await turn.result()).toMatchObject({ status: "completed", output: "echo: hello" });
    await first.dispose();
    expect(agent.alive()).toEqual([]);

    const second = await world.runtime();
    const result = await (await second.get("story")).prompt("recall").result();
    expect(result.output).toBe('recall: ["hello"]');
    expect(await second.snapshot("story")).toMatchObject({
      phase: "idle",
      turns: [{ prompt: "hello" }, { prompt: "recall", status: "completed" }],
    });
    const [verified] = await second.verify();
    expect(verified.difference).toBeUndefined();
    expect(verified.recomputed).toBeGreaterThan(result.revision);
  });

  test("is driven, asked beside, forked and deleted from another host", async () => {
    const world = newWorld();
    const turns = [
      { match: "^edit", steps: [{ permission: { title: "rm -r build" } }] },
      { match: "recall$", steps: [{ report: "recall" as const }] },
    ];
    const agent = world.agent("a", { protocol, turns });
    const [owner, other] = [await world.runtime(), await world.runtime()];
    const { id } = await owner.start({ agent: "a", cwd: world.cwd, approve: "ask" });
    const session = await other.get(id);

    const turn = session.prompt("edit");
    await turn.answer((await firstOf(turn, "permission")).requestId, "allow_once");
    expect(await turn.result()).toMatchObject({ status: "completed", output: "allowed" });

    const side = await session.side();
    expect((await side.prompt("recall").result()).output).toContain("edit");
    await side.close();
    const fork = await session.fork();
    expect((await fork.prompt("recall").result()).output).toContain("edit");

    await fork.delete();
    await session.delete();
    expect(await owner.list()).toEqual([]);
    expect(agent.alive()).toEqual([]);
  });
});
