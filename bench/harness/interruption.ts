/** Aborts at Ctrl-C. Rows look at it between samples, so that nothing runs in a home that is being removed. */
export const interruption = new AbortController();
