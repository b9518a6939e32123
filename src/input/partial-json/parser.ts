import type { Projection } from '../../core/json.js';
import * as Byte from '../bytes.js';
import { MAX_NESTING } from '../limits.js';
import { skipSamePrefix } from '../prefix.js';
import { createInputWindow, WINDOW_BYTES } from './input-window.js';
import { hashKey, indexProjection, type Member, type MemberTable } from './projection-index.js';
import { createRecordBuilder, type RecordBuilder } from './record-builder.js';
import * as Tape from './tape.js';

export interface PartialJsonParser extends RecordBuilder {
  /**
   * Checks the syntax of the whole record at `braceOffset`, and records the projected members on the tape. Returns the position after it,
   * or -1 if the record needs a full parse. Further lines of a pretty-printed record may each start with `prefix`, ignoring
   * digits. A Buffer's content must not change between calls.
   */
  scanRecord(input: Buffer, braceOffset: number, prefix: string): number;
  /** The number of newlines inside the last scanned record. */
  getNewlineCount(): number;
  /** The JSON of that record, without prefixes. */
  getText(): string;
}

/** Create one per process: see `createInputWindow`. Inner functions return the position after what they read, or -1. */
export function createPartialJsonParser(projection: Projection): PartialJsonParser {
  const {
    CLOSE_BRACE,
    CLOSE_BRACKET,
    COLON,
    COMMA,
    NEWLINE,
    OPEN_BRACE,
    OPEN_BRACKET,
    QUOTE,
    CARRIAGE_RETURN,
    SPACE,
    TAB,
  } = Byte;
  const { END, MEMBER, NEXT, ENTRY_SIZE, START } = Tape;
  const window = createInputWindow();
  const { bytes, findStringEnd, findPlainEnd, findScalarEnd, areBytesEqual, storePrefix } = window;
  const tape = Tape.createTape();
  const projectionIndex = indexProjection(projection, window.storeKey);
  const closingBrackets = new Uint8Array(MAX_NESTING + 1);
  const copied = { input: bytes as Buffer, start: 0, end: 0 };
  const record = {
    start: 0,
    end: 0,
    nextEntry: 0,
    multiline: false,
    prefix: '',
    storedPrefixOffset: -1,
    newlineCount: 0,
  };

  function scanValue(member: Member, start: number, depth: number): number {
    const entry = record.nextEntry;
    if (entry === tape.length) return -1;
    record.nextEntry = entry + ENTRY_SIZE;
    const { projected } = member;
    const byte = bytes[start];
    let end: number;
    if (projected === undefined || (byte !== OPEN_BRACE && byte !== OPEN_BRACKET)) end = skipValue(start, depth);
    else end = byte === OPEN_BRACE ? scanObject(start, projected, depth + 1) : scanArray(start, member, depth + 1);
    tape[entry + MEMBER] = member.index;
    tape[entry + START] = start;
    tape[entry + END] = end;
    tape[entry + NEXT] = record.nextEntry;
    return end;
  }

  function scanObject(start: number, projected: MemberTable, depth: number): number {
    if (depth > MAX_NESTING) return -1;
    const { table } = projected;
    let offset = skipWhitespace(start + 1);
    if (bytes[offset] === CLOSE_BRACE) return offset + 1;
    for (;;) {
      if (bytes[offset] !== QUOTE) return -1;
      const keyEnd = findPlainEnd(offset);
      // A key with escapes could equal any other key, so it needs the full parse.
      if (bytes[keyEnd] !== QUOTE || bytes[keyEnd + 1] !== COLON) return -1;
      const length = keyEnd - offset - 1;
      let member: Member | undefined = table[hashKey(bytes[offset + 1] as number, length)];
      while (
        member !== undefined &&
        !(member.keyLength === length && areBytesEqual(member.bytesOffset, offset + 1, length))
      )
        member = member.next;
      offset = skipWhitespace(keyEnd + 2);
      offset = member === undefined ? skipValue(offset, depth) : scanValue(member, offset, depth);
      if (offset < 0) return -1;
      offset = skipWhitespace(offset);
      if (bytes[offset] !== COMMA) return bytes[offset] === CLOSE_BRACE ? offset + 1 : -1;
      offset = skipWhitespace(offset + 1);
    }
  }

  function scanArray(start: number, member: Member, depth: number): number {
    let offset = skipWhitespace(start + 1);
    if (depth > MAX_NESTING) return -1;
    if (bytes[offset] === CLOSE_BRACKET) return offset + 1;
    for (;;) {
      offset = scanValue(member, offset, depth);
      if (offset < 0) return -1;
      offset = skipWhitespace(offset);
      if (bytes[offset] !== COMMA) return bytes[offset] === CLOSE_BRACKET ? offset + 1 : -1;
      offset = skipWhitespace(offset + 1);
    }
  }

  function skipValue(start: number, depth: number): number {
    const byte = bytes[start];
    if (byte === QUOTE) return findStringEnd(start);
    return byte === OPEN_BRACE || byte === OPEN_BRACKET ? skipNested(start, depth) : findScalarEnd(start);
  }

  /** Each iteration reads one value, or opens one. */
  function skipNested(start: number, outerDepth: number): number {
    for (let offset = start, depth = outerDepth; ;) {
      if (depth > outerDepth && closingBrackets[depth] === CLOSE_BRACE) {
        offset = bytes[offset] === QUOTE ? findStringEnd(offset) : -1;
        if (offset < 0 || bytes[offset] !== COLON) return -1;
        offset = skipWhitespace(offset + 1);
      }
      const byte = bytes[offset];
      if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        if (++depth > MAX_NESTING) return -1;
        closingBrackets[depth] = byte === OPEN_BRACE ? CLOSE_BRACE : CLOSE_BRACKET;
        offset++;
      } else offset = byte === QUOTE ? findStringEnd(offset) : findScalarEnd(offset);
      if (offset < 0) return -1;
      offset = skipWhitespace(offset);
      if ((byte === OPEN_BRACE || byte === OPEN_BRACKET) && bytes[offset] !== closingBrackets[depth]) continue;
      for (; bytes[offset] === closingBrackets[depth]; offset = skipWhitespace(offset + 1))
        if (--depth === outerDepth) return offset + 1;
      if (bytes[offset] !== COMMA) return -1;
      offset = skipWhitespace(offset + 1);
    }
  }

  /** Stops at a newline that does not continue the record. No caller accepts that as a token. */
  function skipWhitespace(offset: number): number {
    return (bytes[offset] as number) > SPACE ? offset : skipWhitespaceRun(offset);
  }

  function skipWhitespaceRun(start: number): number {
    let offset = start;
    while (bytes[offset] === SPACE || bytes[offset] === TAB) offset++;
    const lineEnd = offset;
    if (bytes[offset] === CARRIAGE_RETURN) offset++;
    if (bytes[offset] !== NEWLINE || !record.multiline) return lineEnd;
    const lineStart = record.prefix.length === 0 ? offset + 1 : erasePrefix(offset + 1);
    for (offset = lineStart; bytes[offset] === SPACE || bytes[offset] === TAB;) offset++;
    // Only the closing brace may be unindented: anything else there is other text, or the next record.
    if (offset === lineStart && bytes[offset] !== CLOSE_BRACE) return lineEnd;
    record.newlineCount++;
    return offset;
  }

  /** Overwrites the line prefix with spaces, so that every value in the window is plain JSON. */
  function erasePrefix(offset: number): number {
    const { prefix, storedPrefixOffset } = record;
    let end = offset + prefix.length;
    if (storedPrefixOffset < 0 || !areBytesEqual(storedPrefixOffset, offset, prefix.length)) {
      end = Math.max(offset, skipSamePrefix(bytes, offset, copied.end - copied.start, prefix));
      record.storedPrefixOffset = end === offset + prefix.length ? storePrefix(offset, end) : -1;
    }
    for (let blank = offset; blank < end; blank++) bytes[blank] = SPACE;
    record.end = end;
    return end;
  }

  function loadWindow(input: Buffer, start: number): void {
    const size = input.copy(bytes, 0, start, Math.min(input.length, start + WINDOW_BYTES));
    bytes[size] = 0;
    copied.input = input;
    copied.start = start;
    copied.end = start + size;
  }

  function scanRecord(input: Buffer, braceOffset: number, prefix: string): number {
    if (input !== copied.input || braceOffset < copied.start || braceOffset >= copied.end)
      loadWindow(input, braceOffset);
    const offset = braceOffset - copied.start;
    record.start = record.end = offset;
    record.multiline =
      bytes[offset + 1] === NEWLINE || (bytes[offset + 1] === CARRIAGE_RETURN && bytes[offset + 2] === NEWLINE);
    record.prefix = prefix;
    record.storedPrefixOffset = -1;
    record.newlineCount = 0;
    record.nextEntry = ENTRY_SIZE;
    const end = scanObject(offset, projectionIndex.root, 1);
    if (end < 0) {
      // Restores the erased prefixes, as those lines may hold other records.
      input.copy(bytes, offset, braceOffset, copied.start + record.end);
      return -1;
    }
    tape[NEXT] = record.nextEntry;
    record.end = end;
    return end + copied.start;
  }

  return {
    ...createRecordBuilder(window, tape, projectionIndex),
    scanRecord,
    getNewlineCount: () => record.newlineCount,
    getText: () => bytes.toString('utf8', record.start, record.end),
  };
}
