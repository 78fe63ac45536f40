export { type ScriptedLauncher, type ScriptedLauncherOptions, scriptedLauncher } from "./launcher.ts";
export type { AgentScript, MethodScript, ScriptStep, TurnScript } from "./script.ts";
