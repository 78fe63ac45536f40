import type { AgentListing } from "../../index.ts";
import { useReading } from "../data/use-reading.ts";
import { Problem } from "./notice.tsx";

/** `same` names an agent that is used when none is chosen. */
export function AgentField({ preferred, same }: { preferred?: string; same?: string }) {
  const { value: agents = [], error } = useReading<AgentListing[]>("/agents");
  const rank = ({ name, installed }: AgentListing) => (installed ? (name === preferred ? 0 : 1) : 2);
  return (
    <label>
      Agent
      <select name="agent" required={!same}>
        {same && <option value="">The same ({same})</option>}
        {agents
          .toSorted((one, other) => rank(one) - rank(other))
          .map(({ name, installed }) => (
            <option key={name} value={name} disabled={!installed}>
              {installed ? name : `${name} (not installed)`}
            </option>
          ))}
      </select>
      <Problem>{error?.message}</Problem>
    </label>
  );
}
