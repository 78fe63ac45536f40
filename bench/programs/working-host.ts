// working-host <agent> <turns>…: prints the live memory after each of these numbers of turns, in MiB.
import { createRuntime } from "reprise";
import { workUntil } from "../harness/workloads.ts";

const [agent, ...marks] = process.argv.slice(2);
const runtime = await createRuntime();
const live: number[] = [];
await workUntil(await runtime.start({ agent }), (turns) => {
  if (!marks.includes(`${turns}`)) return false;
  // The second collection frees the buffers that the first found dead.
  gc();
  gc();
  const { heapUsed, external } = process.memoryUsage();
  return live.push((heapUsed + external) / 2 ** 20) === marks.length;
});
console.log(JSON.stringify(live));
await runtime.dispose();
