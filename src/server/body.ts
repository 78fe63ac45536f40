// Reading a request's JSON within bounds.
import { HttpError } from "./errors.ts";

/** No body at all counts as `{}`. */
export async function readJson(request: Request, bounds: { bytes: number; depth: number }): Promise<unknown> {
  const bytes = await readBytes(request, bounds.bytes);
  if (bytes.length === 0) return {};
  if (!/^application\/json\s*(;|$)/i.test(request.headers.get("content-type") ?? "")) {
    throw new HttpError(415, "invalid-argument", 'Send the body with "Content-Type: application/json".');
  }
  checkShape(bytes, bounds.depth);
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    throw new HttpError(400, "invalid-argument", `The body is not JSON: ${(error as Error).message}`);
  }
}

async function readBytes({ headers, body }: Request, most: number): Promise<Buffer> {
  const tooLarge = (): HttpError =>
    new HttpError(413, "limit-exceeded", `This route takes a body of ${most} bytes at most. Send less.`);
  if (Number(headers.get("content-length")) > most) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    // Cancelling would close the connection before the refusal is sent.
    for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
      size += chunk.length;
      if (size > most) break;
      chunks.push(chunk);
    }
  } catch {
    throw new HttpError(400, "invalid-argument", "The body broke off before its end. Send it again.");
  }
  if (size > most) throw tooLarge();
  return Buffer.concat(chunks);
}

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');
const MOST_VALUES = 100_000;

/** Looks at the text, since parsing millions of brackets or of values is itself the harm. */
function checkShape(json: Uint8Array, mostDepth: number): void {
  let depth = 0;
  let values = 0;
  let inString = false;
  for (let at = 0; at < json.length && depth <= mostDepth && values <= MOST_VALUES; at++) {
    const byte = json[at];
    if (byte === QUOTE) inString = !inString;
    else if (inString) at += byte === BACKSLASH ? 1 : 0;
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
    else if (byte === COMMA) values++;
    else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
      depth++;
      values++;
    }
  }
  if (depth > mostDepth) {
    const message = `The body nests deeper than the limit jsonDepth, which is ${mostDepth}.`;
    throw new HttpError(400, "limit-exceeded", message);
  }
  if (values > MOST_VALUES) {
    throw new HttpError(413, "limit-exceeded", `The body holds more than ${MOST_VALUES} values. Send fewer.`);
  }
}
