import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/agents/**", "test/inspector/browser/**"],
    globalSetup: ["test/support/global-setup.ts"],
    // Bounds for a test that hangs. No test asserts on speed.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 20 } },
    maxWorkers: 3,
  },
});
