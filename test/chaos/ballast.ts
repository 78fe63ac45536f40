// A store that is really full: a neighbour's stream on the same nodes takes all the room that is left.
import { until } from "../cluster/children.ts";
import type { NatsCluster } from "../cluster/nats-cluster.ts";

const STREAM = "BALLAST";
const SIZES = [512 * 1024, 16 * 1024, 256];

async function ask(cluster: NatsCluster, subject: string, body: string) {
  const reply = cluster.withClient((client) => client.request(subject, body, { timeout: 2000 }));
  return reply.then((message) => message.json<{ error?: { err_code: number } }>()).catch(() => undefined);
}

/** Resolves when a server has refused even a small write for want of room. */
export async function fillStore(cluster: NatsCluster) {
  const config = JSON.stringify({ name: STREAM, subjects: ["ballast"], num_replicas: 3 });
  await until("room for the ballast", async () => {
    const reply = await ask(cluster, `$JS.API.STREAM.CREATE.${STREAM}`, config);
    return reply && !reply.error;
  });
  await cluster.withClient(async (client) => {
    const isRefused = (size: number) =>
      client.request("ballast", new Uint8Array(size), { timeout: 2000 }).then(
        (reply) => /resource/.test(reply.string()),
        () => undefined,
      );
    for (const size of SIZES) {
      await until("the store to be full", async () => {
        let refused = false;
        while (refused === false) refused = await isRefused(size);
        return refused;
      });
    }
  });
}

export async function freeStore(cluster: NatsCluster) {
  const STREAM_NOT_FOUND = 10059;
  await until("the ballast to be gone", async () => {
    const reply = await ask(cluster, `$JS.API.STREAM.DELETE.${STREAM}`, "");
    return reply && (!reply.error || reply.error.err_code === STREAM_NOT_FOUND);
  });
}
