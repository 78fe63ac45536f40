// Reprise's HTTP API under /reprise of a server of your own. Any framework that speaks fetch will do.
//   node examples/mount-handler.mjs
import { randomBytes } from "node:crypto";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { createRuntime } from "reprise";
import { createHandler } from "reprise/server";

const token = process.env.REPRISE_TOKEN ?? randomBytes(32).toString("hex");
const runtime = await createRuntime({ adopt: true, onNotice: console.error });
const reprise = await createHandler(runtime, { token });

const app = new Hono();
app.get("/", (c) => c.text("Your own routes go here.\n"));
app.mount("/reprise", reprise.fetch);

const address = { hostname: "127.0.0.1", port: Number(process.env.PORT ?? 0) };
const server = serve({ fetch: app.fetch, ...address }, ({ port }) => {
  console.log(`curl -H "Authorization: Bearer ${token}" http://127.0.0.1:${port}/reprise/runtime-states`);
});

for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, async () => {
    server.close();
    await reprise.close();
    await runtime.dispose();
    server.closeAllConnections();
  });
}
