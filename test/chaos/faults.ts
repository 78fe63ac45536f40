// The faults, and the seeded order in which they strike. Each heals by itself, and several overlap.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { identify, processState } from "../../src/shared/process-identity.ts";
import type { NatsCluster } from "../cluster/nats-cluster.ts";
import type { Site } from "../cluster/site.ts";
import { fillStore, freeStore } from "./ballast.ts";
import type { Fleet } from "./fleet.ts";
import { seeded } from "./random.ts";

interface Victim {
  name: string;
  /** Faults that share a lock never overlap. */
  lock: unknown;
}

interface Fault {
  name: string;
  weight: number;
  lastsMs: [least: number, most: number];
  victims(): Victim[];
  /** Gives the cure. */
  strike(victim: never): Promise<() => unknown> | (() => unknown);
}

const GAP_MS: [number, number] = [400, 2000];

function faultsOf(
  site: Site,
  cluster: NatsCluster,
  fleet: Fleet,
  isStruck: (lock: unknown) => boolean,
): Fault[] {
  // Half of the hosts stay well, so that there is always work for a fault to hit.
  const hosts = () =>
    fleet.members.filter(isStruck).length >= fleet.members.length / 2
      ? []
      : fleet.members.map((member) => ({ name: member.name, lock: member, member }));
  // One node at a time, which is all that three replicas promise to survive.
  const nodes = () => cluster.nodes.map((node) => ({ name: node.name, lock: cluster, node }));
  const agents = () =>
    liveAgents(site).map((agent) => ({ name: `agent ${agent.pid}`, lock: agent.pid, agent }));
  const signal = (agent: ReturnType<typeof identify>, name: NodeJS.Signals) => {
    try {
      if (processState(agent) === "alive") process.kill(agent.pid, name);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  };
  const breakLink = (state: "cut" | "stalled" | "deaf"): Fault => ({
    name: `connection ${state}`,
    weight: 8,
    lastsMs: [100, 7000],
    victims: hosts,
    strike({ member }) {
      member.link.set(state);
      return () => member.link.set("whole");
    },
  });
  return [
    {
      name: "SIGKILL host",
      weight: 16,
      lastsMs: [0, 2000],
      victims: hosts,
      strike: ({ member }) => member.process.kill().then(() => member.start),
    },
    {
      name: "SIGSTOP host",
      weight: 12,
      lastsMs: [200, 9000],
      victims: hosts,
      strike({ member }) {
        member.process.freeze();
        return member.process.thaw;
      },
    },
    {
      name: "SIGKILL agent",
      weight: 16,
      lastsMs: [0, 0],
      victims: agents,
      strike({ agent }) {
        signal(agent, "SIGKILL");
        return () => {};
      },
    },
    {
      name: "SIGSTOP agent",
      weight: 10,
      lastsMs: [100, 4000],
      victims: agents,
      strike({ agent }) {
        signal(agent, "SIGSTOP");
        return () => signal(agent, "SIGCONT");
      },
    },
    breakLink("cut"),
    breakLink("stalled"),
    breakLink("deaf"),
    {
      name: "SIGKILL node",
      weight: 9,
      lastsMs: [0, 6000],
      victims: nodes,
      strike: ({ node }) => node.process.kill().then(() => () => node.start().then(cluster.healthy)),
    },
    {
      name: "SIGSTOP node",
      weight: 9,
      lastsMs: [200, 8000],
      victims: nodes,
      strike({ node }) {
        node.process.freeze();
        return () => {
          node.process.thaw();
          return cluster.healthy();
        };
      },
    },
    {
      name: "full store",
      weight: 4,
      lastsMs: [1000, 4000],
      victims: () => [{ name: "all nodes", lock: cluster }],
      strike: () => fillStore(cluster).then(() => () => freeStore(cluster)),
    },
  ];
}

/** A pid may have passed to a stranger, so it counts only if it runs this site's own script. */
function liveAgents({ agent }: Site) {
  const runsScript = (pid: number) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(agent.config.args[1]);
    } catch {
      return false;
    }
  };
  return agent.pids().flatMap((pid) => (runsScript(pid) && identify(pid)) || []);
}

/** Resolves when `count` faults have struck, or the deadline has passed, and all are healed. */
export async function injectFaults(
  { site, cluster, fleet }: { site: Site; cluster: NatsCluster; fleet: Fleet },
  {
    seed,
    count,
    deadline,
    skip,
    note,
  }: { seed: number; count: number; deadline: number; skip: string[]; note(line: string): void },
) {
  const healing = new Map<unknown, Promise<unknown>>();
  const faults = faultsOf(site, cluster, fleet, (lock) => healing.has(lock)).filter(
    ({ name }) => !skip.includes(name),
  );
  const deck = faults.flatMap((fault) => Array<Fault>(fault.weight).fill(fault));
  const random = seeded(seed, "faults");
  const struck = new Map(faults.map(({ name }) => [name, 0]));
  const failures: string[] = [];

  for (let total = 0; total < count && Date.now() < deadline && failures.length === 0; ) {
    const [fault, choice, length, gapMs] = [
      random.pick(deck),
      random.next(),
      random.next(),
      random.between(...GAP_MS),
    ];
    const free = fault.victims().filter(({ lock }) => !healing.has(lock));
    const victim = free[Math.floor(choice * free.length)];
    if (!victim) {
      await sleep(100);
      continue;
    }
    // Mostly brief, and now and then longer than a lease.
    const lastsMs = Math.round(fault.lastsMs[0] + length ** 2 * (fault.lastsMs[1] - fault.lastsMs[0]));
    struck.set(fault.name, struck.get(fault.name) + 1);
    note(`${++total}. ${fault.name}: ${victim.name} for ${lastsMs} ms`);
    const run = async () => {
      const cure = await fault.strike(victim as never);
      await sleep(lastsMs);
      await cure();
    };
    const healed = run()
      .catch((error) => failures.push(`campaign: ${fault.name} of ${victim.name}: ${error.message}`))
      .finally(() => healing.delete(victim.lock));
    healing.set(victim.lock, healed);
    await sleep(gapMs);
  }
  await Promise.all(healing.values());
  return { struck, failures };
}
