import { defineConfig } from "vitest/config";

// Anywhere else, the agents would use the developer's own accounts and saved sessions.
if (!process.env.MOCK_URL) throw new Error("The real agents run only offline. Use `npm run test:agents`.");

export default defineConfig({
  test: {
    include: ["test/agents/*.test.ts"],
    // A real agent can take ten seconds to start, and a test may start several.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
    fileParallelism: false,
  },
});
