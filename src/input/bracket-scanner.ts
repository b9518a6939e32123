import { BACKSLASH, CLOSE_BRACE, CLOSE_BRACKET, OPEN_BRACE, OPEN_BRACKET, QUOTE } from './bytes.js';
import { MAX_NESTING } from './limits.js';

/** Finds the end of a JSON object incrementally, without validating it. */
export class BracketScanner {
  inString = false;
  isTooDeep = false;
  private depth = 0;
  private escaped = false;
  private readonly bracketStack: number[] = [];

  get inArray(): boolean {
    return !this.inString && this.bracketStack[this.depth - 1] === OPEN_BRACKET;
  }

  reset(): this {
    this.depth = 0;
    this.inString = this.escaped = this.isTooDeep = false;
    return this;
  }

  /** The position after the object's last byte, or -1 if the object is incomplete. */
  findEnd(bytes: Buffer, start: number, end: number): number {
    let offset = this.inString ? this.skipString(bytes, start, end) : start;
    while (offset < end) {
      const byte = bytes[offset++] as number;
      if (byte === QUOTE) offset = this.skipString(bytes, offset, end);
      else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        if (this.depth < MAX_NESTING) this.bracketStack[this.depth] = byte;
        else this.isTooDeep = true;
        this.depth++;
      } else if ((byte === CLOSE_BRACE || byte === CLOSE_BRACKET) && --this.depth === 0) return offset;
    }
    return -1;
  }

  private skipString(bytes: Buffer, start: number, end: number): number {
    let offset = this.escaped ? start + 1 : start;
    while (offset < end) {
      const byte = bytes[offset++];
      if (byte === BACKSLASH) offset++;
      else if (byte === QUOTE) {
        this.inString = this.escaped = false;
        return offset;
      }
    }
    this.inString = true;
    this.escaped = offset > end;
    return end;
  }
}
