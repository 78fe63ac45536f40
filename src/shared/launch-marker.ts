/** Holds the launch id in the environment of an agent, and so of all that the agent starts. */
export const LAUNCH_MARKER = "REPRISE_LAUNCH";

/**
 * The environment for a detached process that others share, such as the local server. When Reprise
 * runs inside an agent, that process and its children are then spared when the agent is stopped.
 */
export function outsideAnyLaunch(env: NodeJS.ProcessEnv = process.env): NodeJS.ProcessEnv {
  return { ...env, [LAUNCH_MARKER]: "none" };
}
