import { useState } from "preact/hooks";
import { count } from "./format.ts";

const STRETCH = 20_000;

/** Plain text of any length, laid out a stretch at a time. */
export function LongText({ text, class: kind = "code" }: { text: string; class?: string }) {
  const [shown, setShown] = useState(STRETCH);
  return (
    <>
      <pre class={kind}>{text.slice(0, shown)}</pre>
      {text.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown * 4)}>
          Show more ({count(text.length - shown)} characters left)
        </button>
      )}
    </>
  );
}
