import { loadStop } from "../../tooling.ts";
import { counted } from "../terminal/format.ts";
import { print, printJson } from "../terminal/output.ts";

export default async function stop({ json }: { json?: boolean }): Promise<void> {
  const stopped = await (await loadStop()).stopHome();
  if (json) return printJson(stopped);
  const { backgroundHosts, localServer } = stopped;
  const what = [
    backgroundHosts > 0 && counted(backgroundHosts, "background host"),
    localServer && "the NATS server",
  ];
  await print(what.some(Boolean) ? `Stopped ${what.filter(Boolean).join(" and ")}.` : "Nothing was running.");
}
