import { useRef, useState } from "preact/hooks";
import { type RequestError, toRequestError } from "./request.js";

export interface Action<Result> {
  readonly busy: boolean;
  readonly result?: Result;
  readonly error?: RequestError;
  /** Does nothing while busy, so a button need not be disabled, which would drop the keyboard's focus. */
  readonly run: (work: () => Promise<Result>) => void;
  /** Forgets the outcome, and any that is still on its way. */
  readonly reset: () => void;
}

export function useAction<Result>(): Action<Result> {
  const [state, setState] = useState<Pick<Action<Result>, "busy" | "result" | "error">>({ busy: false });
  const running = useRef<Promise<Result> | undefined>(undefined);
  return {
    ...state,
    run(work) {
      if (running.current) return;
      const mine = work();
      running.current = mine;
      setState({ busy: true });
      const finish = (outcome: Pick<Action<Result>, "result" | "error">) => {
        if (running.current !== mine) return;
        running.current = undefined;
        setState({ busy: false, ...outcome });
      };
      mine.then(
        (result) => finish({ result }),
        (error) => finish({ error: toRequestError(error) }),
      );
    },
    reset() {
      running.current = undefined;
      setState({ busy: false });
    },
  };
}
