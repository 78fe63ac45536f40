// The app-server's thread items as tool calls and plans.
import type { PlanEntry, ToolCall, ToolContent } from "../../shared/content.ts";
import { compact, type Fields, fieldsOf, listOf, stringOf } from "../rpc/fields.ts";

/** Undefined for an item that is not a use of a tool. */
export function itemToolCall(item: Fields, completed: boolean): ToolCall | undefined {
  const details = describe(item);
  if (!details || typeof item.id !== "string") return undefined;
  const failed = item.status === "failed" || item.status === "declined" || item.success === false;
  const ended = failed ? "failed" : "completed";
  return compact({ id: item.id, ...details, status: completed ? ended : "in_progress" });
}

export function planEntries(plan: unknown): PlanEntry[] {
  return listOf(plan).map(({ step, status }) => ({
    text: stringOf(step) ?? "",
    status: status === "inProgress" ? "in_progress" : status === "completed" ? "completed" : "pending",
  }));
}

export function fileChanges(changes: unknown): Omit<ToolCall, "id"> {
  const paths = listOf(changes).flatMap(({ path, kind }) =>
    [path, fieldsOf(kind).move_path].flatMap((one) => stringOf(one) ?? []),
  );
  return { kind: "edit", title: `Edit ${paths.join(", ")}`, paths, content: listOf(changes).map(diff) };
}

function describe(item: Fields): Omit<ToolCall, "id"> | undefined {
  switch (item.type) {
    // Always `execute`: Codex's guess that a command only reads is not one to approve it by.
    case "commandExecution":
      return {
        kind: "execute",
        title: stringOf(item.command),
        input: { command: item.command ?? null, cwd: item.cwd ?? null },
        content: texts([item.aggregatedOutput]),
        output: typeof item.exitCode === "number" ? { exitCode: item.exitCode } : undefined,
      };
    case "fileChange":
      return fileChanges(item.changes);
    case "mcpToolCall":
    case "dynamicToolCall":
      return {
        kind: "other",
        title: [item.server ?? item.namespace, item.tool].filter(stringOf).join("."),
        input: item.arguments ?? undefined,
        content: texts([
          fieldsOf(item.error).message,
          ...listOf(fieldsOf(item.result).content).map(({ text }) => text),
        ]),
        output: item.result ?? item.contentItems ?? undefined,
      };
    case "collabAgentToolCall":
      return { kind: "other", title: stringOf(item.tool), input: item.prompt ?? undefined };
    case "webSearch":
      return {
        kind: "fetch",
        title: `Search the web: ${stringOf(item.query) ?? ""}`,
        input: item.action ?? undefined,
      };
    case "imageView": {
      const path = stringOf(item.path) ?? "";
      return { kind: "read", title: `View ${path}`, paths: [path] };
    }
    default:
      return undefined;
  }
}

// For a file that is added or deleted, `diff` is its whole text.
function diff(change: Fields): ToolContent {
  const path = stringOf(change.path) ?? "";
  const text = stringOf(change.diff) ?? "";
  const { type } = fieldsOf(change.kind);
  if (type === "add") return { type: "diff", path, newText: text };
  return type === "delete"
    ? { type: "diff", path, oldText: text, newText: "" }
    : { type: "diff", path, patch: text };
}

function texts(values: unknown[]): ToolContent[] | undefined {
  const found = values.flatMap((text): ToolContent[] =>
    text && typeof text === "string" ? [{ type: "text", text }] : [],
  );
  return found.length > 0 ? found : undefined;
}
