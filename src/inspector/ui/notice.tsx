import type { ComponentChildren } from "preact";

/** Fills a place that has nothing else to show. One that is `waiting` appears only if the wait is long. */
export function Notice(props: { title: string; waiting?: boolean; children?: ComponentChildren }) {
  return (
    <div class={props.waiting ? "notice waiting" : "notice"} role="status">
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function Problem({ children }: { children?: string }) {
  return children ? (
    <p class="problem" role="alert">
      {children}
    </p>
  ) : null;
}
