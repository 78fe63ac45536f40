// What the wire formats share: ids, and the text of a message.
import { randomUUID } from "node:crypto";

export const newId = (prefix) => prefix + randomUUID().replaceAll("-", "").slice(0, 20);
export const asParts = (content) => (typeof content === "string" ? [{ text: content }] : (content ?? []));
export const textOf = (content) =>
  asParts(content)
    .map((part) => part.text ?? "")
    .join("");

// Agents send their own context in the user role. It is not something the user typed.
const INJECTED =
  /^(<([\w-]+)[\s>][\s\S]*<\/\2>$|# AGENTS\.md instructions|\[Request interrupted by user|\[Image: source:)/;
export const typed = (parts) =>
  parts
    .map((part) => part.text?.trim())
    .filter((text) => text && !INJECTED.test(text))
    .map((user) => ({ user }));
