import type { Agent, ParsedRecord, RecordReader } from '../agents/agent.js';
import { AGENTS } from '../agents/index.js';
import { asString, asTime, isRecord, type JsonRecord } from '../core/json.js';
import type { SkipReason } from '../input/framer.js';
import type { InputSummary } from './session-report.js';

export type AgentRecord = ParsedRecord & { agent: Agent };

/** Keys under which a harness commonly nests an agent's event in its own log record. */
const ENVELOPE_KEYS = ['event', 'message', 'data', 'payload', 'msg', 'raw'];

/** Returns a function that identifies the agent of each record of one input and parses the record. */
export function createDetector(): (record: JsonRecord, source?: string) => AgentRecord | undefined {
  const readers: { agent: Agent; read: RecordReader }[] = AGENTS.map((agent) => ({
    agent,
    read: agent.createReader(),
  }));
  let hasUnwrappedEvents = false;

  function detectRecord(record: JsonRecord, source?: string): AgentRecord | undefined {
    for (const { agent, read } of readers) {
      const parsed = read(record, source);
      if (!parsed) continue;
      return {
        agent,
        sessionId: parsed.sessionId,
        previousSessionId: parsed.previousSessionId,
        at: parsed.at,
        events: parsed.events,
        hasUnknownType: parsed.hasUnknownType,
      };
    }
    return undefined;
  }

  function detectWrappedRecord(envelope: JsonRecord): AgentRecord | undefined {
    for (const key of ENVELOPE_KEYS) {
      const inner = envelope[key];
      const parsed = isRecord(inner) ? detectRecord(inner) : undefined;
      // A numeric timestamp could be in any unit.
      if (parsed) return { ...parsed, at: parsed.at ?? asTime(asString(envelope.timestamp ?? envelope.ts)) };
    }
    return undefined;
  }

  return (record, source) => {
    const parsed = detectRecord(record, source);
    if (parsed) hasUnwrappedEvents = true;
    // If the input has unwrapped events, a wrapped event is a duplicate.
    return hasUnwrappedEvents ? parsed : detectWrappedRecord(record);
  };
}

/** Counts the skipped records of an input and formats notices about them. */
export class SkipLog {
  #count = 0;
  readonly #byReason = new Map<SkipReason, { line: number; count: number }>();

  /** Notices about the whole input. */
  readonly notices = new Set<string>();

  add(line: number, reason: SkipReason): void {
    this.#count += 1;
    const entry = this.#byReason.get(reason) ?? { line, count: 0 };
    entry.count += 1;
    this.#byReason.set(reason, entry);
  }

  getSummary(file: string): InputSummary {
    const notices = [...this.#byReason].map(([reason, { line, count }]) => {
      if (reason === 'cut') return `The input ends in the middle of a record, at line ${line}.`;
      if (reason === 'omitted')
        return `The export omits the text of ${count} long line${count === 1 ? '' : 's'}: run journalctl with --all.`;
      const description = `${count} ${reason === 'broken' ? 'broken' : 'oversized'} record${count === 1 ? '' : 's'}`;
      return `Skipped ${description}, ${count === 1 ? '' : 'the first '}at line ${line}.`;
    });
    return { file, skippedRecords: this.#count, notices: [...this.notices, ...notices] };
  }
}
