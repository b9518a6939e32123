import type { Tracker } from '../analysis/tracker.js';
import type { AgentTraits } from '../core/agent-traits.js';

/** The members of a parsed record that select its session. */
export interface SessionAddress {
  agent: AgentTraits;
  sessionId?: string | undefined;
  /** The id that the session had before a fork. */
  previousSessionId?: string | undefined;
}

/** Maps each record of one input to its session. `Entry` is the caller's state for one session. */
export class SessionRouter<Entry extends { readonly tracker: Tracker }> {
  /** In order of first appearance. */
  readonly entries = new Set<Entry>();
  /** The entry of the last record. */
  latest: Entry | undefined;
  readonly #entriesById = new Map<string, Entry>();
  /** For each agent, the entry that receives its records that have no id. */
  readonly #entriesByAgent = new Map<AgentTraits, Entry>();
  readonly #createEntry: (agent: AgentTraits) => Entry;

  constructor(createEntry: (agent: AgentTraits) => Entry) {
    this.#createEntry = createEntry;
  }

  /** Returns the entry for `address`, and creates it if there is none. */
  route(address: SessionAddress): Entry {
    const { agent, sessionId } = address;
    const previous = this.latest;
    if (
      previous?.tracker.session.agent === agent &&
      (sessionId ?? previous.tracker.session.id) === previous.tracker.session.id
    )
      return previous;
    const existing =
      sessionId === undefined ? this.#entriesByAgent.get(agent) : this.#entriesById.get(getKey(agent, sessionId));
    const entry = existing ?? (previous && canAdopt(previous.tracker, address) ? previous : this.#createEntry(agent));
    if (!existing) this.#identify(entry, address);
    this.#entriesByAgent.set(agent, entry);
    this.latest = entry;
    return entry;
  }

  /** A later record with the same id creates a new entry. */
  evict(entry: Entry): void {
    const { agent, id } = entry.tracker.session;
    this.entries.delete(entry);
    this.#entriesById.delete(getKey(agent, id));
    if (this.#entriesByAgent.get(agent) === entry) this.#entriesByAgent.delete(agent);
    if (this.latest === entry) this.latest = undefined;
  }

  #identify(entry: Entry, { agent, sessionId }: SessionAddress): void {
    const { session } = entry.tracker;
    this.#entriesById.delete(getKey(session.agent, session.id));
    entry.tracker.applyEvent({ type: 'session-identified', agent, id: sessionId ?? session.id });
    this.#entriesById.set(getKey(agent, session.id), entry);
    this.entries.add(entry);
  }
}

const getKey = (agent: AgentTraits, id: string | undefined): string => `${agent.name}:${id}`;

/** True if a record with an unknown `address` continues `session` under a new id. */
function canAdopt({ session }: Tracker, { agent, previousSessionId }: SessionAddress): boolean {
  // A process that we have just started can be any agent, and can resume under any id.
  if (session.ownsAgent && (session.lastEventAt === undefined || session.id === undefined)) return true;
  return session.agent === agent && (session.id === undefined || session.id === previousSessionId);
}
