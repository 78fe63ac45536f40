import { z } from "@hono/zod-openapi";
import type { Api } from "../api.ts";
import { flag } from "../inputs.ts";
import { runtimeStateOf } from "../live/states.ts";
import type { Parts } from "../parts.ts";
import { selecting } from "../targets.ts";
import { RuntimeState, RuntimeStates, SessionPath } from "../views.ts";

export function stateRoutes(api: Api, { runtime, feed: { states }, targets }: Parts): void {
  api.route(
    "GET /runtime-states",
    { id: "listStates", summary: "The state of every session, from memory", gives: RuntimeStates },
    async () => states.all(),
  );

  api.route(
    "GET /status",
    {
      ...selecting,
      id: "getStatus",
      summary: "The state of one session",
      query: selecting.query.extend({
        runtime: flag.describe("Has no effect: runtimeState is always given"),
      }),
      gives: z.object({ sessionPath: SessionPath, running: z.boolean(), runtimeState: RuntimeState }),
    },
    async ({ c }) => {
      const id = await targets.idFor(c);
      // Another host may have made it so recently that the watch has not told us.
      const runtimeState = states.of(id) ?? runtimeStateOf(await runtime.snapshot(id, { turns: 0 }));
      return { sessionPath: id, running: runtimeState.running, runtimeState };
    },
  );
}
