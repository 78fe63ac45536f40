// A CI step that is safe to retry: the same job id gives the first run's result, and the agent works once.
//   node examples/ci-job.mjs <job id> [prompt]
// The log has to outlast the runner for that, so keep REPRISE_HOME or set REPRISE_NATS_URL.
import { createRuntime } from "reprise";

const [job = "local", prompt = "Review the last commit."] = process.argv.slice(2);
const cancelled = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => cancelled.abort());

const runtime = await createRuntime({ onNotice: console.error });
try {
  const agent = process.env.AGENT ?? "demo";
  // With `lazy`, a retry whose answer is stored starts no agent.
  const session = await runtime.start({ agent, name: `ci-${job}`, approve: "reads", lazy: true });
  const turn = session.prompt(prompt, { key: job, timeout: 10 * 60_000, signal: cancelled.signal });
  if ((await turn.accepted()).duplicate) console.error(`Job ${job} has run before. This is its result.`);

  const { status, output, error, denied } = await turn.result();
  console.log(output);
  for (const { title } of denied) console.error(`Denied: ${title}`);
  if (error) console.error(`${status}: ${error.message}`);
  process.exitCode = status === "completed" && denied.length === 0 ? 0 : 1;
} finally {
  await runtime.dispose();
}
