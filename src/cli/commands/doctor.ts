import { type Check, loadDoctor } from "../../tooling.ts";
import { EXIT } from "../exit-codes.ts";
import { note } from "../terminal/notes.ts";
import { print, printJson } from "../terminal/output.ts";
import { plain } from "../terminal/sanitize.ts";
import { paintOut } from "../terminal/style.ts";

const MARKS: Record<Check["status"], string> = {
  ok: paintOut("green", "✓"),
  warning: paintOut("yellow", "!"),
  problem: paintOut("red", "✗"),
};

export default async function doctor({ json }: { json?: boolean }): Promise<number> {
  const diagnosis = await (await loadDoctor()).diagnose(note);
  if (json) await printJson(diagnosis);
  else {
    for (const { status, name, message, fix } of diagnosis.checks) {
      await print(`${MARKS[status]} ${paintOut("bold", name.padEnd(11))} ${plain(message)}`);
      if (fix) await print(`${" ".repeat(14)}${paintOut("cyan", plain(fix))}`);
    }
  }
  return diagnosis.ok ? EXIT.completed : EXIT.failed;
}
