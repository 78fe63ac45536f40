// Writes the secrets that docker-compose.yml needs to .env, readable by its owner only.
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";

const names = ["REPRISE_TOKEN", "REPRISE_NATS_PASSWORD", "NATS_ROUTE_PASSWORD"];
const lines = names.map((name) => `${name}=${randomBytes(24).toString("hex")}\n`);
try {
  writeFileSync(new URL("../.env", import.meta.url), lines.join(""), { mode: 0o600, flag: "wx" });
  console.log("Wrote .env. REPRISE_TOKEN in it is the bearer token of both hosts.");
} catch (error) {
  if (error.code !== "EEXIST") throw error;
  console.log(".env exists already, and was left as it is.");
}
