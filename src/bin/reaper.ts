// Run by an agent's watchdog once the host has died: reaper <launch id> [<pid of the agent>]
import { ProcessTree } from "../providers/process/process-tree.ts";

const [id, pid] = process.argv.slice(2);
if (id) await new ProcessTree(id, { group: Number(pid) || undefined }).kill();
