import type { Attachment } from "../shared/content.ts";

/** A file as prompt text, for an agent that has no place for embedded files. */
export function fileAsText({ name, uri, text }: Extract<Attachment, { type: "file" }>): string {
  return `<file name=${JSON.stringify(name)} uri=${JSON.stringify(uri)}>\n${text}\n</file>`;
}
