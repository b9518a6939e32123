import { asArray, asRecord, asString, type JsonRecord } from '../core/json.js';
import { createFramer, type Framer } from './framer.js';
import type { RecordSink } from './sink.js';

/** One line of a program's output, as a log collector stores it in a JSON record. */
interface LogEntry {
  text: string;
  /** False if the collector split the line, and the next entry of the stream continues it. */
  endsLine: boolean;
  time: unknown;
  /** Names the writer and its output stream. */
  stream: string;
}

const MAX_STREAM_COUNT = 100;

/** Reads the logs inside the strings of Docker's json-file logs, `journalctl -o json` and CloudWatch exports. */
export class EnvelopeReader {
  readonly #streams = new Map<string, { framer: Framer; isMidLine: boolean }>();
  readonly #sink: RecordSink;
  #line = 0;

  /** `sink` receives the line numbers of the collector's file. */
  constructor(sink: Required<RecordSink>) {
    this.#sink = {
      onRecord: (value, _, prefixTime, prefix) => sink.onRecord(value, this.#line, prefixTime, prefix),
      onSkip: (_, reason, text) => sink.onSkip(this.#line, reason, text),
      onText: (text) => sink.onText(text, this.#line),
    };
  }

  /** Ignores a record that is not a collector's. */
  read(record: JsonRecord, line: number): void {
    if (record.type !== undefined) return;
    this.#line = line;
    // journalctl omits a value of over 4096 bytes unless it is given `--all`.
    if (record.MESSAGE === null) this.#sink.onSkip(line, 'omitted');
    const batch = record.events ?? record.logEvents;
    const entries = (batch === undefined ? [record] : asArray(batch)).flatMap((each) => toEntry(asRecord(each)) ?? []);
    for (const entry of entries) this.#push(entry);
  }

  end(): void {
    for (const { framer } of this.#streams.values()) framer.end();
    this.#streams.clear();
  }

  /** Gives the entry a logger's prefix, so that it is framed and dated like a line of a plain log. */
  #push({ text, endsLine, time, stream }: LogEntry): void {
    if (!this.#streams.has(stream) && this.#streams.size >= MAX_STREAM_COUNT) this.end();
    const state = this.#streams.getOrInsertComputed(stream, () => ({
      framer: createFramer(this.#sink),
      isMidLine: false,
    }));
    const label = stream.replace(/[^\w./ -]/g, '-').slice(-100);
    const prefix = `${formatTime(time)}${label && `[${label}] `}`;
    const body = text.replace(/\n$/, '').replaceAll('\n', `\n${prefix}`);
    state.framer.push(Buffer.from(`${state.isMidLine ? '' : prefix}${body}${endsLine ? '\n' : ''}`));
    state.isMidLine = !endsLine;
  }
}

function toEntry(record: JsonRecord): LogEntry | undefined {
  const { log, MESSAGE } = record;
  if (typeof log === 'string' && typeof record.stream === 'string')
    return { text: log, endsLine: log.endsWith('\n'), time: record.time, stream: record.stream };
  if (typeof MESSAGE === 'string' || Array.isArray(MESSAGE)) {
    return {
      // A message with control characters is an array of bytes.
      text: typeof MESSAGE === 'string' ? MESSAGE : Buffer.from(Uint8Array.from(MESSAGE)).toString(),
      endsLine: record._LINE_BREAK !== 'line-max' && record.CONTAINER_PARTIAL_MESSAGE !== 'true',
      time: Number(record.__REALTIME_TIMESTAMP) / 1000,
      stream: [record.SYSLOG_IDENTIFIER ?? record._COMM, asString(record._SYSTEMD_UNIT)?.replace(/\.\w+$/, '')]
        .flatMap((name) => asString(name) ?? [])
        .join(' '),
    };
  }
  const text = asString(record.message ?? record['@message'] ?? record.msg);
  const time = record.timestamp ?? record['@timestamp'] ?? record.time;
  if (text === undefined || time === undefined) return undefined;
  return { text, endsLine: true, time, stream: asString(record.logStreamName ?? record['@logStream']) ?? '' };
}

/** `time` is a date as text, or epoch ms. */
function formatTime(time: unknown): string {
  const text = typeof time === 'number' ? new Date(time).toJSON() : time;
  return typeof text === 'string' && /^\d{4}-[\dTZ :.+-]{15,40}$/.test(text) ? `${text} ` : '';
}
