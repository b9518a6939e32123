import type { ParsedRecord } from '../../agents/agent.js';
import { pushBounded, type Session } from '../../analysis/session/state.js';
import type { HostEvent } from '../../core/events.js';
import { isRecord, type JsonRecord } from '../../core/json.js';
import type { SkipReason } from '../../input/sink.js';

/** The id of a task is within this many characters of the start of the record that ends it. */
const HEAD_LENGTH = 1000;
/** Tells a broken event from the JSON of a harness's other commands. It also matches a record cut in its first key. */
const EVENT_TEXT = /^\{\s*(?:"(?:type|timestamp)"|"?\w*$)|"(?:session_?id|parentUuid)"\s*:\s*["n]/i;
const RECORD_TYPE = /^\{\s*"type"\s*:\s*"([^"]+)"/;
const MAX_TYPE_COUNT = 100;
const CONTENT_KEYS = ['message', 'item', 'part'];
/** A few unknown records after the last known one may be the harness's own. */
const MIN_TRAILING_UNKNOWN_COUNT = 3;

/** The records of one session that could not be read, and what they may have held. */
export class SessionDamage {
  /** `head` is absent if the record could be about any task. */
  readonly #skips: { line: number; head: string | undefined }[] = [];
  /** The types of records that no reader accepts and that are no part of the conversation, such as debug logs. */
  readonly #irrelevantTypes = new Set<string | undefined>();
  #readCount = 0;
  #unreadCount = 0;
  #trailingUnknownCount = 0;
  #hasModelOutput = false;
  #endsWithText = false;
  #endsWithSkip = false;

  addRecord({ events, hasUnknownType }: ParsedRecord): void {
    if (hasUnknownType) this.#unreadCount += 1;
    else this.#readCount += 1;
    this.#trailingUnknownCount = 0;
    for (const event of events) {
      if (event.type === 'text' || event.type === 'call-started') {
        this.#hasModelOutput = true;
        this.#endsWithText = event.type === 'text';
        this.#endsWithSkip = false;
      } else if (event.type === 'turn-ended' && (event.text || this.#endsWithText)) this.#endsWithSkip = false;
    }
  }

  /** For a record that no agent's reader accepts. It counts if it has the form of a conversation's event. */
  addUnknownRecord(record: JsonRecord, sessionId: string | undefined): void {
    if (typeof record.type !== 'string') return;
    const hasContent = CONTENT_KEYS.some((key) => isRecord(record[key]));
    const id = record.session_id ?? record.sessionId;
    if (hasContent) this.#unreadCount += 1;
    else if (record.subtype === undefined && this.#irrelevantTypes.size < MAX_TYPE_COUNT)
      this.#irrelevantTypes.add(record.type);
    if (hasContent || (typeof id === 'string' && id !== sessionId)) this.#trailingUnknownCount += 1;
  }

  addSkip(line: number, reason: SkipReason, text: string | undefined): void {
    if (text !== undefined && (!EVENT_TEXT.test(text) || this.#irrelevantTypes.has(RECORD_TYPE.exec(text)?.[1])))
      return;
    this.#unreadCount += 1;
    this.#endsWithSkip = true;
    const mayLackId = text === undefined || (reason !== 'cut' && text.length < HEAD_LENGTH && !text.endsWith('}'));
    // A slice would keep the whole text in memory.
    pushBounded(this.#skips, { line, head: mayLackId ? undefined : structuredClone(text.slice(0, HEAD_LENGTH)) });
  }

  get isEndUnreadable(): boolean {
    if (this.#endsWithSkip || this.#trailingUnknownCount >= MIN_TRAILING_UNKNOWN_COUNT) return true;
    return this.#unreadCount > (this.#hasModelOutput ? this.#readCount : 0);
  }

  /** Returns `undefined` if the damage does not matter. */
  createEvent({ tasks }: Session): HostEvent | undefined {
    const { isEndUnreadable } = this;
    if (this.#skips.length === 0 && !isEndUnreadable) return undefined;
    const affectedTasks = tasks.values().filter(({ id, line: startLine = 0 }) => {
      // A reader may add a suffix to make an id unique.
      const recordedId = id.replace(/\.\d+$/, '');
      return this.#skips.some(({ line, head }) => line >= startLine && (head?.includes(recordedId) ?? true));
    });
    return { type: 'records-lost', taskIds: Array.from(affectedTasks, ({ id }) => id), isEndUnreadable };
  }
}
