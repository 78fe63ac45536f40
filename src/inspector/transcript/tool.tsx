import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { ToolCall } from "../../index.ts";
import { Icon } from "../ui/icon.tsx";
import { LongText } from "../ui/long-text.tsx";
import { Diff } from "./diff.tsx";

interface FoldProps {
  kind: string;
  title: string;
  aside?: ComponentChildren;
  /** Until the user says otherwise. */
  open?: boolean;
  children: ComponentChildren;
}

/** One line that opens. What is inside costs nothing until then. */
export function Fold({ kind, title, aside, open: suggested = false, children }: FoldProps) {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? suggested;
  return (
    <div class="fold">
      <button type="button" aria-expanded={open} onClick={() => setChosen(!open)}>
        <Icon name="right" />
        <span class="kind">{kind}</span>
        <span class="grow">{title}</span>
        {aside}
      </button>
      {open && <div class="inside">{children}</div>}
    </div>
  );
}

interface ToolProps {
  call: ToolCall;
  /** Whether its turn still runs. */
  running: boolean;
  verdict?: ComponentChildren;
}

export function Tool({ call, running, verdict }: ToolProps) {
  const { kind = "tool", title = call.id, status, content } = call;
  const unfinished = status === "pending" || status === "in_progress";
  const aside = (
    <>
      {verdict}
      {status === "completed" && <Icon name="check" />}
      {status === "failed" && <span class="bad">failed</span>}
      {unfinished && !verdict && <span class="muted">{running ? "running…" : "unfinished"}</span>}
    </>
  );
  const open = status === "failed" || content?.some(({ type }) => type === "diff");
  return (
    <Fold kind={kind.replace("_", " ")} title={title} aside={aside} open={open && !unfinished}>
      <ToolDetail call={call} />
    </Fold>
  );
}

const textOf = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));

/** A line for each field, without those that only repeat the title. */
function inputText({ input, title, paths = [] }: ToolCall): string {
  if (input === undefined || input === null) return paths.filter((path) => path !== title).join("\n");
  if (typeof input !== "object" || Array.isArray(input)) return textOf(input);
  return Object.entries(input)
    .filter(([, value]) => value !== title)
    .map(([field, value]) => `${field}: ${textOf(value)}`)
    .join("\n");
}

export function ToolDetail({ call }: { call: ToolCall }) {
  const { content = [], output } = call;
  const input = content.some(({ type }) => type === "diff") ? "" : inputText(call);
  return (
    <>
      {input && <LongText text={input} class="code muted" />}
      {content.map((item, index) =>
        item.type === "diff" ? (
          <Diff key={index} {...item} />
        ) : (
          <LongText key={index} text={textOf(item.type === "text" ? item.text : item.value)} />
        ),
      )}
      {content.length === 0 && output !== undefined && <LongText text={textOf(output)} />}
    </>
  );
}
