import { useState } from "preact/hooks";
import { announce } from "./feed.ts";

export interface Action {
  busy: boolean;
  error: string | undefined;
  /** Never rejects: a failure becomes `error`. */
  run(work: () => Promise<unknown>): Promise<void>;
}

/** Something that the user asked for, to be shown as under way or as failed where they asked. */
export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  return {
    busy: state.busy,
    error: state.error,
    async run(work) {
      setState({ busy: true });
      try {
        await work();
        setState({ busy: false });
      } catch (error) {
        setState({ busy: false, error: (error as Error).message });
      }
      announce();
    },
  };
}
