import { useEffect, useState } from "preact/hooks";

/** The time, with a new render every so often. Without an interval, the clock causes none. */
export function useNow(everyMs: number | undefined): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    if (everyMs === undefined) return;
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}
