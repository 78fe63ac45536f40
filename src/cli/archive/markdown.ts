// A session for people to read. Prompts and answers are Markdown already; all else is quoted as code.
import type { PastTurn, Snapshot, ToolContent, TurnPart } from "../../index.ts";
import { elapsed, usageText } from "../terminal/format.ts";
import { oneLine, plain } from "../terminal/sanitize.ts";

export function* markdownOf(snapshot: Snapshot): Generator<string> {
  const { sessionId, name, title, agent, cwd, createdAt, origin, usage, turns, inbox } = snapshot;
  const facts = [
    `Session: ${code(sessionId)}`,
    `Agent: ${code(agent)}`,
    `Folder: ${code(cwd)}`,
    `Started: ${new Date(createdAt).toISOString()}`,
    origin && `Forked from: ${code(origin.sessionId)} at revision ${origin.revision}`,
    usageText(usage) && `Usage: ${usageText(usage)}`,
  ];
  yield `# ${oneLine(title ?? name ?? sessionId)}\n\n${facts.map((fact) => (fact ? `- ${fact}\n` : "")).join("")}`;
  for (const [index, turn] of turns.entries()) yield paragraphs(turnOf(turn, index + 1));
  if (inbox.length > 0)
    yield paragraphs(["## Queued", ...inbox.map(({ display, input }) => quote(display ?? input))]);
}

function turnOf(turn: PastTurn, number: number): string[] {
  const {
    display,
    prompt,
    attachments = [],
    parts,
    status,
    error,
    startedAt,
    endedAt,
    usage,
    inherited,
  } = turn;
  const facts = [status, endedAt && elapsed(endedAt - startedAt), usageText(usage), inherited && "inherited"];
  return [
    `## Turn ${number}`,
    quote(display ?? prompt),
    ...attachments.map(({ name, type }) => `Attached: ${code(name ?? type)}`),
    ...parts.flatMap(partOf),
    error ? fenced(error.message) : "",
    `*${facts.filter(Boolean).join(" · ")}*`,
  ];
}

function partOf(part: TurnPart): string[] {
  switch (part.type) {
    case "text":
      return [closed(part.text)];
    case "thought":
      return [`<details><summary>Thought</summary>\n\n${closed(part.text)}\n\n</details>`];
    case "steer":
      return [quote(part.text)];
    case "plan":
      return [
        part.entries
          .map(({ text, status }) => `- [${status === "completed" ? "x" : " "}] ${oneLine(text)}`)
          .join("\n"),
      ];
    case "tool": {
      const { title, id, status = "pending", content = [] } = part.toolCall;
      return [`**Tool** ${code(title ?? id)}: ${oneLine(status)}`, ...content.flatMap(contentOf)];
    }
    case "permission": {
      const { toolCall, options, resolution } = part;
      const answers = resolution?.answers && Object.values(resolution.answers).flat().join(", ");
      const answer =
        options.find(({ id }) => id === resolution?.optionId)?.name ?? answers ?? resolution?.outcome;
      const by = resolution?.by ? ` (by the ${oneLine(resolution.by)})` : "";
      return [
        `**Permission** ${code(toolCall.title ?? toolCall.id)}: ${oneLine(answer ?? "unanswered")}${by}`,
      ];
    }
  }
}

function contentOf(content: ToolContent): string[] {
  if (content.type === "other") return [];
  if (content.type === "text") return [fenced(content.text)];
  const marked = (mark: string, text = ""): string[] =>
    text
      ? text
          .replace(/\n$/, "")
          .split("\n")
          .map((line) => mark + line)
      : [];
  const patch =
    content.patch ?? [...marked("-", content.oldText), ...marked("+", content.newText)].join("\n");
  return [code(content.path), fenced(patch, "diff")];
}

const paragraphs = (texts: string[]): string => texts.map((text) => (text ? `\n${text}\n` : "")).join("");

const quote = (text: string): string => plain(text).trimEnd().replace(/^/gm, "> ");

/** An answer that was cut short inside a code block would swallow the rest of the page. */
function closed(text: string): string {
  const shown = plain(text).trimEnd();
  let open: string | undefined;
  for (const [, fence = "", rest] of shown.matchAll(/^ {0,3}(`{3,}(?!.*`)|~{3,})(.*)$/gm)) {
    if (!open) open = fence;
    else if (fence.startsWith(open) && rest?.trim() === "") open = undefined;
  }
  return open ? `${shown}\n${open}` : shown;
}

function ticksFor(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

function code(text: string): string {
  const line = oneLine(text, 500);
  const [ticks, gap] = [ticksFor(line, 1), line.includes("`") ? " " : ""];
  return ticks + gap + line + gap + ticks;
}

function fenced(text: string, language = ""): string {
  const shown = plain(text).trimEnd();
  const fence = ticksFor(shown, 3);
  return `${fence}${language}\n${shown}\n${fence}`;
}
