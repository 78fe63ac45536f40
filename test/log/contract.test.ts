import { afterAll, beforeAll, describe } from "vitest";
import { openJetStreamLog } from "../../src/log/jetstream/open.ts";
import { createMemoryLog } from "../../src/log/memory-log.ts";
import { startNats, type TestNats } from "../support/nats.ts";
import { logContract } from "./contract.ts";

describe("the in-memory log", () => {
  logContract(() => createMemoryLog().connect);
});

describe("the JetStream log", () => {
  let nats: TestNats;
  let namespaces = 0;
  beforeAll(async () => {
    nats = await startNats();
  });
  afterAll(() => nats.stop());

  logContract(() => {
    const namespace = `test${namespaces++}`;
    return () => openJetStreamLog({ servers: nats.url, namespace });
  });
});
