import { BracketScanner } from './bracket-scanner.js';
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  GrowableBuffer,
  OPEN_BRACE,
  QUOTE,
  SPACE,
  skipBlanks,
} from './bytes.js';
import { MAX_RECORD_BYTES } from './limits.js';
import { findLinePrefix, type LinePrefix, skipKnownPrefix, skipSamePrefix } from './prefix.js';

const UNQUOTED_VALUE = /^(?:-?\d[\d.eE+-]*|true|false|null|\[\]?)\s*(?:[,\]}]|$)|^\[\s*["{[]|^\[[\d\s,.]+\],?$/;

/** A record that spans several lines. Distinguishes its own lines from other text, and buffers them. */
export class PendingRecord {
  readonly text = new GrowableBuffer();
  /** Once true, bytes are no longer buffered. */
  isTooLarge = false;
  /** True if another record was interleaved, so this one was not truncated by the end of the input. */
  wasInterleaved = false;
  private readonly brackets = new BracketScanner();

  constructor(
    readonly prefix: LinePrefix,
    readonly line: number,
    /**
     * `split`: compact, and split by a logger at any byte. `flat`: pretty-printed without indentation. `no-record`: the
     * brace was code, or an object as Node prints it.
     */
    public layout: 'brace-only' | 'indented' | 'flat' | 'split' | 'no-record',
  ) {}

  /** True if the next line may be any text: it is taken for part of the record unless it starts another. */
  get acceptsAnyText(): boolean {
    return this.layout === 'split' || this.brackets.inString;
  }

  getText(): string {
    return this.text.bytes.toString('utf8', 0, this.text.length);
  }

  /**
   * The offset at which the record continues on this line, or -1 if the line starts another record or is other text.
   */
  findContinuation(bytes: Buffer, start: number, end: number): number {
    const { prefix, layout } = this;
    const samePrefixEnd = prefix.text === '' ? -1 : skipSamePrefix(bytes, start, end, prefix.text);
    const bodyOffset = samePrefixEnd >= 0 ? samePrefixEnd : skipKnownPrefix(bytes, start, end);
    const firstNonBlank = skipBlanks(bytes, bodyOffset, end);
    const isIndented = firstNonBlank - bodyOffset > (samePrefixEnd >= 0 ? 0 : prefix.indent);
    const isVerbatim = this.acceptsAnyText;
    if (firstNonBlank === end && !isVerbatim) return end;
    if (firstNonBlank < end && bytes[firstNonBlank] === OPEN_BRACE) {
      if (!isIndented && !this.isNestedBrace(bytes, firstNonBlank, end)) return -1;
    } else if (isVerbatim) {
      if (samePrefixEnd < 0 && !isIndented && findLinePrefix(bytes, start, end)) return -1;
    } else if (!startsJsonLine(bytes, firstNonBlank, end)) {
      if (layout === 'brace-only' && isIndented) this.layout = 'no-record';
      return -1;
    }
    if (layout === 'brace-only') this.layout = isIndented ? 'indented' : 'flat';
    return isVerbatim ? bodyOffset : firstNonBlank;
  }

  /** Returns the position after the record's last byte, or -1 if the record is incomplete. */
  append(bytes: Buffer, start: number, end: number): number {
    const recordEnd = this.brackets.findEnd(bytes, start, end);
    const appendEnd = recordEnd < 0 ? end : recordEnd;
    this.isTooLarge ||= this.brackets.isTooDeep || this.text.length + appendEnd - start > MAX_RECORD_BYTES;
    if (!this.isTooLarge) this.text.append(bytes, start, appendEnd);
    return recordEnd;
  }

  /** True if the unindented `{` at `braceOffset` belongs to this record. */
  private isNestedBrace(bytes: Buffer, braceOffset: number, end: number): boolean {
    const { brackets, layout, text } = this;
    if (layout === 'flat') return brackets.inArray && skipBlanks(bytes, braceOffset + 1, end) === end;
    if (layout !== 'split' || braceOffset + 1 === end) return false;
    if (brackets.inString && bytes[braceOffset + 1] !== QUOTE) return true;
    const recordEnd = new BracketScanner().findEnd(bytes, braceOffset, end);
    if (recordEnd >= 0)
      return recordEnd + 1 < end && bytes[recordEnd] !== OPEN_BRACE && (bytes[recordEnd] as number) > SPACE;
    return brackets.inArray || (!brackets.inString && text.bytes[text.length - 1] === COLON);
  }
}

function startsJsonLine(bytes: Buffer, firstNonBlank: number, end: number): boolean {
  const byte = bytes[firstNonBlank];
  if (byte === QUOTE || byte === CLOSE_BRACE || byte === CLOSE_BRACKET || byte === COMMA) return true;
  return UNQUOTED_VALUE.test(bytes.toString('latin1', firstNonBlank, Math.min(end, firstNonBlank + 200)));
}
