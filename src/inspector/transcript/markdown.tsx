// Agent text is always text. The lexer's tokens become elements, and no string is ever parsed as HTML.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { LongText } from "../ui/long-text.tsx";

/** Some inputs take a lexer more than linear time, so a longer text is shown as it was written. */
const LONGEST = 32_000;
const MOST_CELLS = 50_000;
const SAFE_LINK = /^(https?:\/\/|mailto:)/i;
const ENTITIES: Record<string, string> = {
  amp: "&",
  lt: "<",
  gt: ">",
  quot: '"',
  "#39": "'",
  nbsp: "\u00a0",
};

export function Markdown({ text }: { text: string }) {
  return useMemo(() => {
    try {
      if (isAffordable(text)) return <div class="prose">{all(Lexer.lex(text, { gfm: true }), 0)}</div>;
    } catch {
      // Nested too deeply, and still worth reading.
    }
    return <LongText text={text} class="plain" />;
  }, [text]);
}

/** A table's short rows are filled up to its widest, so a few lines can stand for millions of cells. */
function isAffordable(text: string): boolean {
  if (text.length > LONGEST) return false;
  const lines = text.split(/[\r\n]/);
  return lines.every((line) => line.split("|").length * lines.length <= MOST_CELLS);
}

function all(tokens: Token[], depth: number): ComponentChildren[] {
  if (depth > 32) throw new RangeError("The text is nested too deeply.");
  return tokens.map((token) => one(token as MarkedToken, depth + 1));
}

function one(token: MarkedToken, depth: number): ComponentChildren {
  const inside = () => ("tokens" in token && token.tokens ? all(token.tokens, depth) : []);
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{inside()}</p>;
    case "heading":
      // Below the page's own headings.
      return h(`h${Math.min(6, token.depth + 2)}`, null, inside());
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, inside());
    case "br":
    case "hr":
      return h(token.type, null);
    case "code":
      return <pre class="code">{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "list": {
      const items = all(token.items, depth);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "list_item":
      return <li>{inside()}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return table(token, depth);
    case "link":
      return link(token.href, inside());
    case "image":
      // Fetching it would tell its server that this text was read, and whatever the URL holds.
      return link(token.href, `[image: ${token.text || token.href}]`);
    case "escape":
      return token.text;
    case "text":
      return token.tokens
        ? inside()
        : token.text.replace(/&(amp|lt|gt|quot|#39|nbsp);/g, (_, name) => ENTITIES[name] ?? "");
    default:
      return "block" in token && token.block ? <pre class="plain">{token.raw}</pre> : token.raw;
  }
}

function link(href: string, label: ComponentChildren) {
  return SAFE_LINK.test(href) ? (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  ) : (
    <span title={href}>{label}</span>
  );
}

function table({ header, rows }: Tokens.Table, depth: number) {
  const row = (cells: Tokens.TableCell[]) => (
    <tr>
      {cells.map(({ header, align, tokens }) =>
        h(header ? "th" : "td", { style: { textAlign: align ?? "left" } }, all(tokens, depth)),
      )}
    </tr>
  );
  return (
    <table>
      <thead>{row(header)}</thead>
      <tbody>{rows.map(row)}</tbody>
    </table>
  );
}
