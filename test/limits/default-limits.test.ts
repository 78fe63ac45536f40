import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { createRuntime } from "../../src/index.ts";
import { until } from "../cluster/children.ts";
import { MIB, smallHost, timed } from "./small-host.ts";

const exceeded = (name: RegExp) => ({
  error: { code: "limit-exceeded", message: expect.stringMatching(name) },
});
const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);
const notification = (...params: object[]) => [
  { stdout: '{"jsonrpc":"2.0","method":"_note","params":' },
  ...params,
  { stdout: "}\n" },
];

// These move tens of megabytes, which takes long on a busy machine.
describe("a host with a heap of 512 MiB and the default limits", { timeout: 180_000 }, () => {
  test("takes an agent's line of almost 64 MiB, and fails the turn of a longer one", async () => {
    const fits = 64 * MIB - 1024;
    const host = await smallHost({
      turns: [
        { match: "^fits", steps: [{ say: "x", repeat: fits }] },
        { match: "^too long", steps: [{ say: "x", repeat: 64 * MIB }] },
        { match: "^endless", steps: [{ stdout: "x".repeat(1024), repeat: "forever" }] },
      ],
    });
    const session = await host.newSession();
    const { status, output } = await session.run("fits");
    expect([status, output.length]).toEqual(["completed", fits]);

    const other = await host.newSession();
    for (const prompt of ["too long", "endless"]) {
      await other.run("start the agent");
      expect(await timed(`line, ${prompt}`, () => other.run(prompt))).toMatchObject(exceeded(/lineBytes/));
    }
    expect(await other.run("hello")).toMatchObject({ status: "completed" });
  });

  test("takes a prompt of 32 MiB, and refuses one byte more", async () => {
    const host = await smallHost({ turns: [{ steps: [{ say: "read" }] }] });
    const session = await host.newSession();
    const tooLarge = "x".repeat(32 * MIB + 1);
    expect(await timed("prompt", () => session.add(tooLarge))).toMatchObject({
      http: 413,
      ...exceeded(/promptBytes/),
    });

    expect(await session.run(tooLarge.slice(1))).toMatchObject({ status: "completed", output: "read" });
    expect(host.agent.prompts().map(({ length }) => length)).toEqual([32 * MIB]);
  });

  test("takes JSON nested 256 deep from an agent or a caller, and refuses one level more", async () => {
    const host = await smallHost({
      turns: [
        { match: "^fits", steps: [...notification({ stdout: nested(255) }), { say: "done" }] },
        { match: "^too deep", steps: [...notification({ stdout: nested(256) }), { wait: "forever" }] },
        {
          match: "^all brackets",
          steps: [...notification({ stdout: "[", repeat: 16 * MIB }), { wait: "forever" }],
        },
      ],
    });
    const session = await host.newSession();
    expect(await session.run("fits")).toMatchObject({ status: "completed", output: "done" });
    expect(await timed("nesting, agent", () => session.run("too deep"))).toMatchObject(exceeded(/jsonDepth/));
    expect(await session.run("all brackets")).toMatchObject(exceeded(/jsonDepth/));

    const post = (depth: number) =>
      host.call(`POST /inbox/items?session=${session.id}`, `{"input":${nested(depth)}}`);
    // No route wants such a body, but this one is parsed and then found wrong.
    expect(await post(255)).toMatchObject({ error: { code: "invalid-argument" } });
    expect(await timed("nesting, caller", () => post(256))).toMatchObject(exceeded(/jsonDepth/));
    expect(await session.run("hello")).toMatchObject({ status: "completed" });
  });

  test("refuses JSON that is short and shallow enough, but would fill the heap once parsed", async () => {
    const crowd = [{ stdout: "[" }, { stdout: "{},", repeat: 16 * MIB }, { stdout: "{}]" }];
    const host = await smallHost({
      turns: [{ match: "^crowd", steps: [...notification(...crowd), { wait: "forever" }] }],
    });
    const session = await host.newSession();
    expect(await session.run("crowd")).toMatchObject(exceeded(/values/));
    const body = `{"input":[${"{},".repeat(10 * MIB)}{}]}`;
    expect(await host.call(`POST /inbox/items?session=${session.id}`, body)).toMatchObject(
      exceeded(/values/),
    );
    expect(await session.run("hello")).toMatchObject({ status: "completed" });
  });

  test("queues 10,000 prompts, and refuses the next until one is dropped", async () => {
    const host = await smallHost();
    const session = await host.newSession();
    await host.call(`POST /inbox/pause?session=${session.id}`);
    const first = await session.add("first");
    // The library fills the inbox for a fraction of what as many HTTP requests would cost.
    const runtime = await createRuntime({ home: host.home, nats: host.nats.url });
    onTestFinished(() => runtime.dispose());
    const handles = await Promise.all(Array.from({ length: 100 }, () => runtime.get(session.id)));
    await Promise.all(Array.from({ length: 9998 }, (_, index) => handles[index % 100].inbox.add(`${index}`)));
    expect(await session.add("last")).toMatchObject({ http: 202, queued: 9999 });

    expect(await timed("queue", () => session.add("one more"))).toMatchObject(exceeded(/queuedPrompts/));
    await host.call(`DELETE /inbox/items/${first.itemId}?session=${session.id}`);
    expect(await session.add("one more")).toMatchObject({ http: 202, queued: 9999 });
  });

  test("keeps almost 8 MiB for an SSE client that does not read, and drops one that is further behind", async () => {
    const flood = (mib: number) => [{ stream: mib * 16, text: "x".repeat(MIB / 16) }, { say: "END" }];
    // The kernel's socket buffers take some megabytes first, so only the lower bound is tight.
    const host = await smallHost({ turns: [7, 24].map((mib) => ({ match: `^${mib}`, steps: flood(mib) })) });
    const session = await host.newSession();
    const events = await host.open(`GET /events?session=${session.id}`);
    const broken = once(events, "error");
    let tail = "";
    events.pause().on("data", (chunk) => {
      tail = (tail + chunk).slice(-MIB);
    });

    await session.finish("7");
    events.resume();
    await until("the client to catch up", () => tail.includes('END"'));
    events.pause();

    expect(await timed("SSE, the whole turn", () => session.finish("24"))).toMatchObject({
      status: "completed",
    });
    const metrics = async () => (await (await host.open("GET /metrics")).toArray()).join("");
    await expect.poll(metrics).toContain("reprise_sse_dropped_total 1\n");
    events.resume();
    await broken;
    expect(await session.run("hello")).toMatchObject({ status: "completed" });
  });
});
