// Times the failover stories that the default tests only check.
import { FAILOVER_SCRIPT, killLeaderMidTurn, loseOwnerMidTurn, WHOLE_STREAM } from "../cluster/failovers.ts";
import type { NatsCluster } from "../cluster/nats-cluster.ts";
import { openSite, type Site } from "../cluster/site.ts";

const MOVE_WITHIN_MS = 10_000;

export async function timeFailovers(cluster: NatsCluster, folder: string, rounds: number) {
  const problems: string[] = [];
  const move = (how: "kill" | "freeze", where: "here" | "elsewhere") => async (site: Site) => {
    const { ms, heir, id } = await loseOwnerMidTurn(site, how, where);
    if (ms > MOVE_WITHIN_MS)
      problems.push(`slow: a session took ${Math.round(ms)} ms to move (${how}, ${where})`);
    await heir.call("close", id);
    return ms;
  };
  const stories = {
    "host killed, same machine": move("kill", "here"),
    "host killed, other machine": move("kill", "elsewhere"),
    "host frozen, other machine": move("freeze", "elsewhere"),
    "stream leader killed": async (site: Site) => {
      const { ms, leader, result } = await killLeaderMidTurn(site, cluster);
      if (result.status !== "completed" || result.output !== `before ${WHOLE_STREAM}`)
        problems.push(`output: a turn that lost its stream's leader ended as ${result.status}`);
      await leader.start().then(cluster.healthy);
      return ms;
    },
  };
  for (const [name, story] of Object.entries(stories)) {
    const seconds: string[] = [];
    for (let round = 0; round < rounds; round++) {
      const site = await openSite(cluster, folder, FAILOVER_SCRIPT);
      seconds.push(((await story(site).finally(site.close)) / 1000).toFixed(1));
    }
    console.log(`  ${name}: ${seconds.join(", ")} s`);
  }
  return problems;
}
