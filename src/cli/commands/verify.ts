import { EXIT } from "../exit-codes.ts";
import { counted } from "../terminal/format.ts";
import { print, printJson } from "../terminal/output.ts";
import { plain } from "../terminal/sanitize.ts";
import { paintOut } from "../terminal/style.ts";
import { withRuntime } from "../with-runtime.ts";

export default async function verify(
  session: string | undefined,
  { json }: { json?: boolean },
): Promise<number> {
  const sessions = await withRuntime((runtime) => runtime.verify(session));
  const differences = sessions.flatMap(({ difference }) => difference ?? []);
  const ok = differences.length === 0;
  const total = (field: "recomputed" | "chainOnly") => sessions.reduce((sum, one) => sum + one[field], 0);
  if (json) await printJson({ ok, sessions });
  else if (ok) {
    const checked = `${counted(total("recomputed"), "transition")} in ${counted(sessions.length, "session")}`;
    await print(`${paintOut("green", "✓")} Recomputed ${checked}, and found no difference.`);
    if (total("chainOnly") > 0)
      await print(
        `Of ${total("chainOnly")} more, made by another chart version, only the chain was checked.`,
      );
  } else {
    for (const { actor, message } of differences)
      await print(`${paintOut("red", "✗")} ${plain(`${actor}: ${message}`)}`);
  }
  return ok ? EXIT.completed : EXIT.failed;
}
