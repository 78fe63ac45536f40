import { useMemo, useState } from "preact/hooks";
import { plural } from "../ui/format.ts";
import { diffLines, type Edit } from "./diff-lines.ts";

const STRETCH = 60;
const SIGNS = { added: "+", removed: "−", same: "", gap: "" };

export function Diff({ path, oldText, newText, patch }: Edit & { path: string }) {
  const lines = useMemo(() => diffLines({ oldText, newText, patch }), [oldText, newText, patch]);
  const [shown, setShown] = useState(STRETCH);
  const total = (wanted: string) => lines.filter(({ kind }) => kind === wanted).length;
  return (
    <figure class="diff">
      <figcaption class="row">
        <span class="grow">{path}</span>
        <span class="good">+{total("added")}</span>
        <span class="bad">−{total("removed")}</span>
      </figcaption>
      {lines.slice(0, shown).map(({ kind, text, number }, index) => (
        <div key={index} class={`line ${kind}`}>
          <span class="number">{number}</span>
          <span class="sign">{SIGNS[kind]}</span>
          <span class="text">{text}</span>
        </div>
      ))}
      {lines.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown * 10)}>
          Show more ({plural(lines.length - shown, "line")} left)
        </button>
      )}
    </figure>
  );
}
