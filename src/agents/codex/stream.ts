import { asString, type JsonRecord } from '../../core/json.js';
import type { ParsedRecord } from '../agent.js';
import { ThreadReader } from './thread.js';

const MAX_THREAD_COUNT = 50;

/**
 * Reads the output of `codex exec --json`. Only a process's first record names its thread, so the others are assigned
 * by their writer, or by the command that they end.
 */
export class StreamReader {
  readonly #launchCounts = new Map<string, number>();
  #current = { source: '', reader: new ThreadReader() };
  /** The most recently active thread is last. */
  #threads = [this.#current];

  read(record: JsonRecord, source = ''): ParsedRecord | undefined {
    const threadId = record.type === 'thread.started' ? asString(record.thread_id) : undefined;
    if (threadId !== undefined) return this.#launchThread(threadId, source);
    const thread = this.#threads.length === 1 ? this.#current : this.#selectThread(record, source);
    const parsed = thread.reader.read(record);
    if (!parsed || thread === this.#current) return parsed;
    this.#current = thread;
    this.#threads = [...this.#threads.filter((other) => other !== thread), thread];
    return { ...parsed, sessionId: thread.reader.id };
  }

  #launchThread(threadId: string, source: string): ParsedRecord {
    const launchCount = (this.#launchCounts.get(threadId) ?? 0) + 1;
    this.#launchCounts.set(threadId, launchCount);
    this.#current = { source, reader: new ThreadReader(threadId, launchCount) };
    const unfinished = this.#threads.filter(
      ({ reader }) => reader.id !== undefined && reader.id !== threadId && !reader.hasEnded,
    );
    this.#threads = [...unfinished.slice(-MAX_THREAD_COUNT), this.#current];
    return { sessionId: threadId, events: [{ type: 'session-info', launch: true, interactive: false }] };
  }

  #selectThread(record: JsonRecord, source: string): { source: string; reader: ThreadReader } {
    const unfinished = this.#threads.filter(({ reader }) => !reader.hasEnded);
    const ofSource = unfinished.filter((thread) => thread.source === source);
    const candidates = ofSource.length > 0 ? ofSource : unfinished;
    const owner =
      record.type === 'item.completed' && candidates.findLast(({ reader }) => reader.hasOpenCommand(record));
    return owner || (candidates.at(-1) ?? this.#current);
  }
}
