import type { PendingRequest, Snapshot, ToolCall } from "../../index.ts";
import { api, sessionPath } from "../data/api.ts";
import { useAction } from "../data/use-action.ts";
import { ToolDetail } from "../transcript/tool.tsx";
import { fieldsOf } from "../ui/dialog.tsx";
import { Problem } from "../ui/notice.tsx";

const ORDER = ["allow_once", "allow_always", "reject_once", "reject_always"];

export function Request({
  snapshot,
  request,
  past,
}: {
  snapshot: Snapshot;
  request: PendingRequest;
  past: boolean;
}) {
  const { requestId, options, questions = [] } = request;
  const action = useAction();
  const answer = (body: object) =>
    action.run(() => api("POST", sessionPath(snapshot.sessionId, "permissions", requestId), { body }));
  // The transcript has all that the agent said about the call, such as the edit that it wants to make.
  const said = (snapshot.turns.at(-1)?.parts ?? []).flatMap((part) =>
    "toolCall" in part && part.toolCall.id === request.toolCall.id ? [part.toolCall] : [],
  );
  const call: ToolCall = Object.assign({}, request.toolCall, ...said);

  function submit(event: SubmitEvent) {
    const fields = fieldsOf(event);
    void answer({
      answers: Object.fromEntries(questions.map(({ id }, index) => [id, [fields[index] ?? ""]])),
    });
  }

  return (
    <form class="request" aria-label="Permission request" tabIndex={-1} onSubmit={submit}>
      <header>
        <span class="attention">{questions.length > 0 ? "Question" : "Permission needed"}</span>
        {questions.length === 0 && <strong>{request.toolCall.title}</strong>}
      </header>
      <div class="inside">
        {questions.length === 0 && <ToolDetail call={call} />}
        {questions.map(({ id, text, choices }, index) => (
          <label key={id}>
            {text}
            <input
              name={`${index}`}
              list={`${requestId}-${index}`}
              required
              autocomplete="off"
              disabled={past}
            />
            <datalist id={`${requestId}-${index}`}>
              {choices.map((choice) => (
                <option key={choice} value={choice} />
              ))}
            </datalist>
          </label>
        ))}
      </div>
      <Problem>{action.error}</Problem>
      {!past && (
        <footer class="row">
          {options
            .toSorted((one, other) => ORDER.indexOf(one.kind) - ORDER.indexOf(other.kind))
            .map(({ id, kind, name }) => (
              <button
                key={id}
                type="button"
                class={kind === "allow_once" ? "primary" : ""}
                title={kind.replace("_", " ")}
                disabled={action.busy}
                onClick={() => answer({ optionId: id })}
              >
                {name}
              </button>
            ))}
          {questions.length > 0 && (
            <button type="submit" class="primary" disabled={action.busy}>
              Answer
            </button>
          )}
        </footer>
      )}
    </form>
  );
}
