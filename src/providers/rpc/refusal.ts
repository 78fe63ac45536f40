import { type ErrorCode, RepriseError } from "../../shared/errors.ts";
import { compact, type Fields, fieldsOf, isFields, numberOf, stringOf } from "./fields.ts";

export const METHOD_NOT_FOUND = -32601;

const CAUSE_CHARS = 2000;

/** An error reply from the agent. It is `agent-error` unless an adapter knows better. */
export class Refusal extends RepriseError {
  readonly #reply: { code: number | undefined; said: string };

  constructor(method: string, error: unknown, stderr: string) {
    const said = causeOf(error);
    // Some agents reply with no more than a stock phrase, and print the real cause.
    const printed = stderr && /^(internal|unknown|server)? ?error\.?$/i.test(said) ? `\n${stderr}` : "";
    super(
      "agent-error",
      `The agent failed ${method}: ${said}${printed}`,
      compact({ stderr: stderr || undefined }),
    );
    this.#reply = { code: numberOf(fieldsOf(error).code), said };
  }

  get rpcCode(): number | undefined {
    return this.#reply.code;
  }

  /** The agent's own words, with any cause that it had tucked away. */
  get said(): string {
    return this.#reply.said;
  }

  as(code: ErrorCode, message: string): RepriseError {
    return new RepriseError(code, message, compact({ stderr: this.stderr }));
  }
}

function causeOf(error: unknown): string {
  const { message, data, _meta, additionalDetails }: Fields = isFields(error)
    ? error
    : { data: String(error) };
  let cause = stringOf(message) ?? "";
  for (const detail of [data, _meta, additionalDetails].flatMap(phrases)) {
    if (!cause.includes(detail)) cause += cause ? `: ${detail}` : detail;
  }
  return (cause || "unknown error").slice(0, CAUSE_CHARS).toWellFormed();
}

function phrases(detail: unknown): string[] {
  if (detail === undefined || detail === null) return [];
  if (!isFields(detail)) return [stringOf(detail) ?? JSON.stringify(detail)];
  const prose = Object.keys(detail).filter(
    (key) => /^(message|details?|error|reason|cause)$/.test(key) && typeof detail[key] === "string",
  );
  const rest = Object.entries(detail).filter(([key]) => !prose.includes(key));
  const texts = prose.map((key) => String(detail[key]));
  return rest.length > 0 ? [...texts, JSON.stringify(Object.fromEntries(rest))] : texts;
}
