import { defineConfig } from "vitest/config";
import base from "../../../vitest.config.ts";

// Apart from the default suite, which must pass on a machine that has no browser.
export default defineConfig({
  test: { ...base.test, include: ["test/inspector/browser/*.test.ts"], exclude: [] },
});
