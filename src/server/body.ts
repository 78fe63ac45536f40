// Reading a request's JSON within bounds.
import { excessOf } from "../tooling.ts";
import { HttpError } from "./errors.ts";

const MOST_VALUES = 100_000;

/** No body at all counts as `{}`. */
export async function readJson(request: Request, bounds: { bytes: number; depth: number }): Promise<unknown> {
  const bytes = await readBytes(request, bounds.bytes);
  if (bytes.length === 0) return {};
  if (!/^application\/json\s*(;|$)/i.test(request.headers.get("content-type") ?? "")) {
    throw new HttpError(415, "invalid-argument", 'Send the body with "Content-Type: application/json".');
  }
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    checkShape(text, bounds.depth);
    return JSON.parse(text);
  } catch (error) {
    if (error instanceof HttpError) throw error;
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

function checkShape(json: string, mostDepth: number): void {
  const excess = excessOf(json, mostDepth, MOST_VALUES);
  if (excess === "depth") {
    const message = `The body nests deeper than the limit jsonDepth, which is ${mostDepth}.`;
    throw new HttpError(400, "limit-exceeded", message);
  }
  if (excess === "values") {
    throw new HttpError(413, "limit-exceeded", `The body holds more than ${MOST_VALUES} values. Send fewer.`);
  }
}
