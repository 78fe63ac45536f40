// `npm run test:package`: installs the packed tarball, and the repository by its git URL, outside the
// checkout, and uses each as a user would. Needs the npm registry, and tests what is committed.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const work = mkdtempSync(join(tmpdir(), "reprise-package-"));
const env = { ...process.env, REPRISE_HOME: join(work, "home"), REPRISE_TOKEN: "a-token-for-this-check" };
const run = (cwd, command, ...args) =>
  execFileSync(command, args, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
const passed = (what) => console.log(`ok  ${what} (Node ${process.versions.node})`);

function pack() {
  const clone = join(work, "clone");
  run(work, "git", "clone", "--quiet", root, clone);
  const report = run(clone, "npm", "pack", "--json", "--pack-destination", work);
  const [{ filename, files, unpackedSize }] = Object.values(JSON.parse(report));
  const strays = files.filter(
    ({ path }) => !/^(dist\/.*(?<!\.map)|README\.md|LICENSE|package\.json)$/.test(path),
  );
  assert.deepEqual(strays, []);
  passed(
    `the tarball holds only what users need: ${files.length} files, ${Math.round(unpackedSize / 1024)} KiB`,
  );
  const tarball = join(work, filename);
  run(work, "npx", "--yes", "publint@0.3.25", "--strict", tarball);
  run(work, "npx", "--yes", "@arethetypeswrong/cli@0.18.5", "--profile", "esm-only", tarball);
  passed("publint and arethetypeswrong");
  return tarball;
}

async function use(name, source) {
  const project = join(work, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{ "type": "module", "private": true }');
  run(project, "npm", "install", "--loglevel=error", source, "typescript@5.9", "@types/node@20");
  const bin = join(project, "node_modules/.bin/reprise");
  try {
    const result = JSON.parse(
      run(project, bin, "run", "demo", "Hello", "-s", name, "--json").trim().split("\n").at(-1),
    );
    assert.equal(result.status, "completed");
    run(project, bin, "send", name, "Again", "--detach");
    run(project, bin, "attach", name, "--json");
    assert.equal(JSON.parse(run(project, bin, "replay", name, "--json")).turns.length, 2);
    run(project, bin, "verify", name);
    passed(`${name}: run, a detached send, replay and verify`);

    await checkInspector(bin);
    passed(`${name}: the inspector`);

    copyFileSync(new URL("consumer.ts", import.meta.url), join(project, "consumer.ts"));
    run(project, "npx", "tsc", "--strict", "--module", "nodenext", "--target", "es2022", "consumer.ts");
    assert.equal(run(project, process.execPath, "consumer.js"), "completed: Hello from a script\n");
    passed(`${name}: a TypeScript consumer`);
  } finally {
    run(project, bin, "stop");
  }
}

async function checkInspector(bin) {
  const server = spawn(bin, ["serve", "--port", "0"], { env, stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(server, "exit");
  try {
    const [line] = await Promise.race([once(createInterface(server.stdout), "line"), exited]);
    const [url] = /http:\/\/[\d.:]+/.exec(line);
    const files = [...(await (await fetch(url)).text()).matchAll(/(?:src|href)="([^"]+)"/g)].map(
      ([, file]) => file,
    );
    assert.ok(files.some((file) => file.endsWith(".js")));
    for (const file of files) assert.equal((await fetch(new URL(file, url))).status, 200);
    const sessions = await fetch(`${url}/sessions`, {
      headers: { authorization: `Bearer ${env.REPRISE_TOKEN}` },
    });
    assert.ok((await sessions.json()).length > 0);
  } finally {
    server.kill();
    await exited;
  }
}

try {
  await use("tarball", pack());
  await use("git", `git+${pathToFileURL(root)}`);
} finally {
  rmSync(work, { recursive: true, force: true });
}
