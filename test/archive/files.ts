import { createHash } from "node:crypto";
import { all } from "../support/world.ts";

export const exported = async (runtime, session) => (await all<string>(runtime.export(session))).join("");

export const parsed = (file: string) =>
  file
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

/** The file as someone would leave it who knows how the trailer is made. `edit` changes lines in place. */
export function resealed(file: string, edit) {
  const lines = parsed(file).slice(0, -1);
  edit(
    lines,
    lines.filter((line) => !line.provider).flatMap((line) => line.records ?? []),
  );
  const body = lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  const [commits, blobs] = ["commit", "blob"].map(
    (type) => lines.filter((line) => line.type === type).length,
  );
  const sha256 = createHash("sha256").update(body).digest("hex");
  return `${body}${JSON.stringify({ type: "trailer", commits, blobs, sha256 })}\n`;
}
