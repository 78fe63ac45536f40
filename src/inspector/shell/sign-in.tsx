import { type ApiError, signIn } from "../data/api.ts";
import { useAction } from "../data/use-action.ts";
import { fieldsOf } from "../ui/dialog.tsx";
import { Problem } from "../ui/notice.tsx";

const REFUSED = "The server does not know that token.";

export function SignIn({ refused, onDone }: { refused: boolean; onDone(): void }) {
  const action = useAction();
  const submit = (event: SubmitEvent) => {
    const { token = "" } = fieldsOf(event);
    void action.run(() =>
      signIn(token).then(onDone, (error: ApiError) => {
        throw error.status === 401 ? new Error(REFUSED) : error;
      }),
    );
  };
  return (
    <main class="notice">
      <form class="form sign-in" onSubmit={submit}>
        <img src="/inspector/icon.svg" alt="" width="36" height="36" />
        <h1>Open the inspector</h1>
        <p class="muted">
          Follow the link that <code>reprise serve</code> printed, or paste the server's token.
        </p>
        <label>
          Token
          <input name="token" type="password" autocomplete="off" required ref={(input) => input?.focus()} />
        </label>
        <Problem>{action.error ?? (refused ? REFUSED : undefined)}</Problem>
        <button type="submit" class="primary" disabled={action.busy}>
          Continue
        </button>
      </form>
    </main>
  );
}
