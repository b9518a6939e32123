import type { JsonRecord } from '../core/json.js';
import { BracketScanner } from './bracket-scanner.js';
import {
  CARRIAGE_RETURN,
  CLOSE_BRACKET,
  COMMA,
  NEWLINE,
  OPEN_BRACE,
  OPEN_BRACKET,
  SPACE,
  skipBlanks,
} from './bytes.js';
import { MAX_RECORD_BYTES } from './limits.js';
import { type LineSink, LineSplitter } from './lines.js';
import { MultiRecordLine } from './multi-record-line.js';
import { parseJson, parseMaskedRecord } from './parse-json.js';
import type { PartialJsonParser } from './partial-json/parser.js';
import { PendingRecord } from './pending-record.js';
import { findLinePrefix, type LinePrefix } from './prefix.js';
import type { RecordSink } from './sink.js';

export type { RecordSink, SkipReason } from './sink.js';

export interface Framer {
  /** Keeps no reference to `chunk`. */
  push(chunk: Buffer): void;
  /** Processes the buffered part of an unterminated line. */
  flush(): void;
  end(): void;
}

/** Lets the framer build only the members of a record that the sink reads. */
export interface PartialRecordParser extends PartialJsonParser {
  /** True if the sink would ignore a record with these members. */
  isIgnorable(member: PartialJsonParser['getMember']): boolean;
  /** True if `part` has all that the sink reads of the record. */
  isSufficient(part: JsonRecord): boolean;
}

/** Extracts the JSON objects of a log: one per line, pretty-printed, in arrays, after prefixes, or among other text. */
export function createFramer(sink: RecordSink, partialParser?: PartialRecordParser): Framer {
  const records = new RecordFramer(sink, partialParser);
  return {
    push: (chunk) => records.lines.push(chunk),
    flush: () => records.lines.flush(),
    end: () => records.end(),
  };
}

/** How much of a line of plain text is passed to the sink. */
const MAX_TEXT_BYTES = 4096;
const EMPTY_PREFIX: LinePrefix = { braceOffset: 0, text: '', indent: 0, isLoggerOnly: true, timestamp: undefined };

class RecordFramer implements LineSink {
  readonly lines = new LineSplitter(this);
  private readonly brackets = new BracketScanner();
  private pendingRecord: PendingRecord | undefined;

  // State of the current line. `prefix` is set while the line has contained only records.
  private lineNumber = 0;
  private prefix: LinePrefix | undefined;
  private hadRecord = false;
  private multiRecordLine: MultiRecordLine | undefined;

  constructor(
    private readonly sink: RecordSink,
    private readonly partialParser: PartialRecordParser | undefined,
  ) {}

  /** Fast path for one unprefixed record per line, where the end of the record is the end of the line. */
  tryConsumeLine(bytes: Buffer, start: number, lineNumber: number): number {
    const { partialParser } = this;
    if (!partialParser || this.pendingRecord || this.multiRecordLine || !isUnprefixedRecord(bytes, start, bytes.length))
      return -1;
    let end = partialParser.scanRecord(bytes, start, '');
    if (end < 0 || end === bytes.length) return -1;
    if (bytes[end] === CARRIAGE_RETURN) end++;
    if (bytes[end] !== NEWLINE) return -1;
    this.lineNumber = lineNumber;
    this.emitPartialRecord(partialParser, EMPTY_PREFIX);
    return end;
  }

  onLine(bytes: Buffer, start: number, end: number, lineNumber: number): void {
    this.multiRecordLine?.end('broken');
    this.lineNumber = lineNumber;
    this.multiRecordLine = this.prefix = undefined;
    this.hadRecord = false;
    const resumeOffset = this.pendingRecord?.findContinuation(bytes, start, end) ?? -1;
    if (resumeOffset >= 0) {
      if (this.pendingRecord?.acceptsAnyText) this.emitText(bytes, start, end);
      this.prefix = this.pendingRecord?.prefix;
      this.onLineContinuation(bytes, resumeOffset, end);
      return;
    }
    if (this.pendingRecord?.layout === 'no-record') this.pendingRecord = undefined;
    const isUnprefixed = isUnprefixedRecord(bytes, start, end);
    const prefix = isUnprefixed ? EMPTY_PREFIX : findLinePrefix(bytes, start, end);
    if (!prefix?.isLoggerOnly) this.emitText(bytes, start, end);
    if (!prefix) return;
    const braceOffset = isUnprefixed ? start : prefix.braceOffset;
    if (this.pendingRecord && this.handleInterleavedRecord(this.pendingRecord, prefix, bytes, braceOffset, end)) return;
    this.prefix = prefix;
    this.onLineContinuation(bytes, braceOffset, end);
  }

  onLineContinuation(bytes: Buffer, start: number, end: number): void {
    for (let offset = start; this.prefix && offset < end;) {
      const byte = bytes[offset] as number;
      if (this.multiRecordLine) {
        this.multiRecordLine.push(bytes, offset, end);
        return;
      }
      if (this.pendingRecord) offset = this.extendRecord(this.pendingRecord, bytes, offset, end);
      else if (byte === OPEN_BRACE) offset = this.beginRecord(this.prefix, bytes, offset, end);
      else if (byte <= SPACE || byte === COMMA || byte === OPEN_BRACKET || byte === CLOSE_BRACKET) offset++;
      else this.prefix = undefined;
    }
  }

  end(): void {
    this.lines.flush();
    this.multiRecordLine?.end('cut');
    if (this.pendingRecord)
      this.discardRecord(this.pendingRecord, this.pendingRecord.wasInterleaved ? 'broken' : 'cut');
  }

  private emitText(bytes: Buffer, start: number, end: number): void {
    if (end > start)
      this.sink.onText?.(bytes.toString('latin1', start, Math.min(end, start + MAX_TEXT_BYTES)), this.lineNumber);
  }

  /**
   * A complete one-line record may be interleaved with a pretty-printed one. Any other record start discards
   * `pendingRecord`.
   */
  private handleInterleavedRecord(
    pendingRecord: PendingRecord,
    prefix: LinePrefix,
    bytes: Buffer,
    braceOffset: number,
    end: number,
  ): boolean {
    const isComplete =
      pendingRecord.layout === 'indented' && this.brackets.reset().findEnd(bytes, braceOffset, end) === end;
    if (isComplete) {
      pendingRecord.wasInterleaved = true;
      this.emitLineRecord(prefix, bytes, braceOffset, end, end);
    } else this.discardRecord(pendingRecord, 'broken');
    return isComplete;
  }

  /** Starts the record at `braceOffset`, and returns the next offset to read. */
  private beginRecord(prefix: LinePrefix, bytes: Buffer, braceOffset: number, end: number): number {
    const isBraceOnly = skipBlanks(bytes, braceOffset + 1, end) === end;
    if (this.hadRecord && !isBraceOnly) {
      this.multiRecordLine = new MultiRecordLine(this.sink, this.lineNumber, prefix.timestamp);
      return braceOffset;
    }
    const parsedEnd = this.partialParser ? this.parsePartial(this.partialParser, prefix, bytes, braceOffset) : -1;
    const recordEnd = parsedEnd >= 0 ? parsedEnd : this.brackets.reset().findEnd(bytes, braceOffset, end);
    if (recordEnd >= 0) {
      this.hadRecord = true;
      return parsedEnd < 0 ? this.emitLineRecord(prefix, bytes, braceOffset, recordEnd, end) : recordEnd;
    }
    const text = bytes.toString('utf8', braceOffset, end);
    if (this.emitParsed(prefix, this.lineNumber, parseMaskedRecord(text))) return end;
    const restartOffset = findLastRecordStart(bytes, braceOffset, end);
    if (restartOffset < 0)
      this.pendingRecord = new PendingRecord(prefix, this.lineNumber, isBraceOnly ? 'brace-only' : 'split');
    else if (prefix.isLoggerOnly) this.sink.onSkip(this.lineNumber, 'broken', text);
    return Math.max(restartOffset, braceOffset);
  }

  /** The position after the record, which may be on a later line, or -1 if `partialParser` does not apply. */
  private parsePartial(
    partialParser: PartialRecordParser,
    prefix: LinePrefix,
    bytes: Buffer,
    braceOffset: number,
  ): number {
    const end = partialParser.scanRecord(bytes, braceOffset, prefix.text);
    if (end < 0) return -1;
    const newlineCount = partialParser.getNewlineCount();
    this.emitPartialRecord(partialParser, prefix);
    if (newlineCount > 0) this.lines.resumeAt(end, newlineCount);
    this.lineNumber += newlineCount;
    return end;
  }

  private emitPartialRecord(partialParser: PartialRecordParser, prefix: LinePrefix): void {
    if (partialParser.isIgnorable(partialParser.getMember)) {
      // Its time still shows that the log went on.
      if (prefix.timestamp !== undefined) this.sink.onText?.(prefix.text, this.lineNumber);
      return;
    }
    const part = partialParser.buildRecord();
    if (partialParser.isSufficient(part)) this.emitParsed(prefix, this.lineNumber, part);
    else this.emitRecord(prefix, this.lineNumber, partialParser.getText());
  }

  private extendRecord(pendingRecord: PendingRecord, bytes: Buffer, start: number, end: number): number {
    const wasTooLarge = pendingRecord.isTooLarge;
    const recordEnd = pendingRecord.append(bytes, start, end);
    if (pendingRecord.isTooLarge && !wasTooLarge)
      this.sink.onSkip(pendingRecord.line, 'too-large', pendingRecord.getText());
    if (recordEnd < 0) return end;
    this.pendingRecord = undefined;
    this.hadRecord = true;
    if (!pendingRecord.isTooLarge) this.emitRecord(pendingRecord.prefix, pendingRecord.line, pendingRecord.getText());
    return recordEnd;
  }

  /** Emits the record that `brackets` has just scanned, and returns the next offset to read. */
  private emitLineRecord(prefix: LinePrefix, bytes: Buffer, start: number, end: number, lineEnd: number): number {
    if (this.brackets.isTooDeep || end - start > MAX_RECORD_BYTES) {
      this.sink.onSkip(
        this.lineNumber,
        'too-large',
        bytes.toString('utf8', start, Math.min(end, start + MAX_TEXT_BYTES)),
      );
      return end;
    }
    if (this.emitParsed(prefix, this.lineNumber, parseJson(bytes.toString('utf8', start, end)))) return end;
    // With unbalanced quotes, a brace inside a string may have been taken for the end.
    const text = bytes.toString('utf8', start, lineEnd);
    if (end < lineEnd && this.emitParsed(prefix, this.lineNumber, parseMaskedRecord(text))) return lineEnd;
    if (prefix.isLoggerOnly) this.sink.onSkip(this.lineNumber, 'broken', text);
    return end;
  }

  private emitRecord(prefix: LinePrefix, line: number, text: string): void {
    if (!this.emitParsed(prefix, line, parseJson(text)) && prefix.isLoggerOnly) this.sink.onSkip(line, 'broken', text);
  }

  /** Returns false if `record` is `undefined`. */
  private emitParsed(prefix: LinePrefix, line: number, record: unknown): boolean {
    if (record) this.sink.onRecord(record as JsonRecord, line, prefix.timestamp, prefix.text);
    return Boolean(record);
  }

  private discardRecord(pendingRecord: PendingRecord, reason: 'broken' | 'cut'): void {
    this.pendingRecord = undefined;
    const { prefix, line, layout, isTooLarge } = pendingRecord;
    if (isTooLarge) return;
    const text = pendingRecord.getText();
    if (this.emitParsed(prefix, line, parseMaskedRecord(text))) return;
    if (prefix.isLoggerOnly && (layout !== 'brace-only' || reason === 'cut')) this.sink.onSkip(line, reason, text);
  }
}

const isUnprefixedRecord = (bytes: Buffer, start: number, end: number): boolean =>
  end - start > 1 && bytes[start] === OPEN_BRACE && (bytes[start + 1] as number) > SPACE;

/** Finds where a writer restarted after dying mid-line: a `{"k` that follows no `:`, `,` or `[` is never valid JSON. */
function findLastRecordStart(bytes: Buffer, start: number, end: number): number {
  let restartOffset = -1;
  for (const { index } of bytes.toString('latin1', start, end).matchAll(/[^:,[\s]\{"\w/g))
    restartOffset = start + index + 1;
  return restartOffset;
}
