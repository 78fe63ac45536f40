/** A turn's events without what belongs to one run of it: ids, times, chart states, and how text was cut up. */
export function played(events) {
  const kept = [];
  for (const { sessionId, cursor, at, turnId, itemId, providerSessionId, ...event } of events) {
    if (event.type === "state") continue;
    if (event.prompt) event.prompt = { ...event.prompt, bodyBlob: undefined, attachmentsBlob: undefined };
    // The words around an agent's own name the method of its protocol.
    if (event.error)
      event.error = {
        code: event.error.code,
        message: event.error.message.replace(/^The agent failed \S+: /, ""),
      };
    if (event.text !== undefined && kept.at(-1)?.type === event.type) kept.at(-1).text += event.text;
    else kept.push(event);
  }
  return kept;
}
