import { CARRIAGE_RETURN, ESCAPE, GrowableBuffer, NEWLINE } from './bytes.js';

/** A line is buffered until it ends or reaches this size; the remainder is then emitted in chunks. */
const MAX_BUFFERED_BYTES = 1024 * 1024;

// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON spells its own escape characters out, so a raw one is never part of a record
const COLOUR_CODE = /\x1b\[[\d;?]{0,40}[A-Za-z]/g;

/** The bytes are valid only during the call. Further whole lines may follow `end`. */
export interface LineSink {
  /** Consumes the line at `start` if the sink can find its end. Returns the position of its newline, or -1. */
  tryConsumeLine(bytes: Buffer, start: number, lineNumber: number): number;
  onLine(bytes: Buffer, start: number, end: number, lineNumber: number): void;
  onLineContinuation(bytes: Buffer, start: number, end: number): void;
}

/** Splits bytes into numbered lines, without line ends, byte-order marks or colour codes. */
export class LineSplitter {
  private readonly buffered = new GrowableBuffer();
  private lineNumber = 1;
  private isMidLine = false;
  private nextOffset = 0;

  constructor(private readonly sink: LineSink) {}

  push(chunk: Buffer): void {
    const completeLinesEnd = chunk.lastIndexOf(NEWLINE) + 1;
    let start = 0;
    if (completeLinesEnd > 0 && this.buffered.length > 0) {
      start = chunk.indexOf(NEWLINE) + 1;
      this.buffered.append(chunk, 0, start);
      this.flush();
    }
    if (start < completeLinesEnd) this.splitLines(chunk.subarray(start, completeLinesEnd));
    this.buffered.append(chunk, completeLinesEnd, chunk.length);
    if (this.buffered.length >= MAX_BUFFERED_BYTES) this.flush();
  }

  /** Emits the buffered part of the current line. */
  flush(): void {
    const { bytes, length } = this.buffered;
    this.buffered.length = 0;
    if (length > 0) this.splitLines(bytes.subarray(0, length));
  }

  /** Called by a sink that has read ahead over `newlineCount` newlines to `position`, inside a later line. */
  resumeAt(position: number, newlineCount: number): void {
    this.nextOffset = position;
    this.lineNumber += newlineCount;
  }

  private splitLines(lines: Buffer): void {
    const bytes = lines.includes(ESCAPE)
      ? Buffer.from(lines.toString('latin1').replace(COLOUR_CODE, ''), 'latin1')
      : lines;
    for (let start = 0; start < bytes.length;) {
      const newlineOffset = this.isMidLine ? -1 : this.sink.tryConsumeLine(bytes, start, this.lineNumber);
      if (newlineOffset >= 0) this.lineNumber++;
      start = newlineOffset >= 0 ? newlineOffset + 1 : this.consumeLine(bytes, start);
    }
  }

  /** Returns where the next line starts. */
  private consumeLine(bytes: Buffer, start: number): number {
    const newlineOffset = bytes.indexOf(NEWLINE, start);
    const end = newlineOffset < 0 ? bytes.length : newlineOffset;
    this.nextOffset = end + 1;
    const { lineNumber } = this;
    this.emitLine(bytes, start, end);
    if (newlineOffset >= 0 && this.lineNumber === lineNumber) {
      this.isMidLine = false;
      this.lineNumber++;
    }
    return this.nextOffset;
  }

  private emitLine(bytes: Buffer, start: number, end: number): void {
    while (end > start && bytes[end - 1] === CARRIAGE_RETURN) end--;
    if (this.isMidLine) {
      this.sink.onLineContinuation(bytes, start, end);
      return;
    }
    this.isMidLine = true;
    // Skips a byte-order mark on any line, because `cat` leaves them in the middle of a file.
    if (start < end && bytes[start] === 0xef && bytes[start + 1] === 0xbb && bytes[start + 2] === 0xbf) start += 3;
    this.sink.onLine(bytes, start, end, this.lineNumber);
  }
}
