// A process that imports its stdin, for a test to kill.
import { createRuntime } from "reprise";

const runtime = await createRuntime(JSON.parse(process.argv[2]));
await runtime.import(process.stdin);
