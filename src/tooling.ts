// What our own front ends need and users are not promised. This is not an export of the package.
export { isAfter, parseCursor } from "./runtime/reading/cursor.ts";
export { packageVersion } from "./shared/installation.ts";
