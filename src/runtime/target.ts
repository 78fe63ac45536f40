import type { Reply, Request } from "../actors/conversation/operations.ts";
import type { Meant } from "../actors/existence.ts";
import type { Address } from "../log/port.ts";
import type { Core } from "./core.ts";

/** Where a handle's commands go. They never reach a later conversation with the same id. */
export interface Target extends Meant {
  address: Address;
}

export function sendTo<Asked extends Request>(
  { router }: Core,
  { address, ...meant }: Target,
  request: Asked,
): Promise<Reply<Asked>> {
  return router.send(address, { ...meant, ...request });
}
