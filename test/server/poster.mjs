// A client that posts keyed follow-ups, repeats them at random, and prints every acknowledgement.
import { readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";

const { urlFile, token, session, name, repeats } = JSON.parse(process.argv[2]);

async function attempt(key) {
  // The file is empty while the server is down.
  const url = readFileSync(urlFile, "utf8");
  if (!url) return undefined;
  const response = await fetch(`${url}/inbox/items?session=${session}`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify({ input: key, idempotencyKey: key }),
  });
  return { status: response.status, body: await response.json() };
}

async function post(key) {
  for (let failures = 0; ; failures++) {
    const answer = await attempt(key).catch(() => undefined);
    if (answer?.status === 202)
      return console.log(JSON.stringify({ key, failures, itemId: answer.body.itemId }));
    if (answer && answer.status !== 503) throw new Error(JSON.stringify(answer));
    await pause(50);
  }
}

// Beside each item go repeats of items that many places back; 0 races with the item itself.
for (const [index, backs] of repeats.entries()) {
  await Promise.all([0, ...backs].map((back) => post(`${name}-${Math.max(0, index - back)}`)));
}
