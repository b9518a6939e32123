export const TAB = 0x09;
export const NEWLINE = 0x0a;
export const CARRIAGE_RETURN = 0x0d;
export const ESCAPE = 0x1b;
export const SPACE = 0x20;
export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_BRACKET = 0x5b;
export const BACKSLASH = 0x5c;
export const CLOSE_BRACKET = 0x5d;
export const OPEN_BRACE = 0x7b;
export const CLOSE_BRACE = 0x7d;

export const isDigit = (byte: number): boolean => byte >= 0x30 && byte <= 0x39;

/** The first position from `offset` that is not blank, or `end`. */
export function skipBlanks(bytes: Buffer, offset: number, end: number): number {
  while (offset < end && (bytes[offset] as number) <= SPACE) offset++;
  return offset;
}

const EMPTY_BUFFER: Buffer = Buffer.alloc(0);

/** Collects copies of byte ranges, so that callers may reuse their buffers. */
export class GrowableBuffer {
  bytes = EMPTY_BUFFER;
  length = 0;

  append(source: Buffer, start: number, end: number): void {
    const requiredLength = this.length + end - start;
    if (requiredLength > this.bytes.length) {
      const grown = Buffer.allocUnsafe(Math.max(requiredLength, this.bytes.length * 2, 2048));
      this.bytes.copy(grown, 0, 0, this.length);
      this.bytes = grown;
    }
    const { bytes } = this;
    // A native copy costs more than a short loop, and most lines of a pretty-printed record are short.
    if (end - start > 64) source.copy(bytes, this.length, start, end);
    else for (let from = start, to = this.length; from < end;) bytes[to++] = source[from++] as number;
    this.length = requiredLength;
  }
}
