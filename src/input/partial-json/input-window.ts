import { BACKSLASH, isDigit, QUOTE } from '../bytes.js';

export const WINDOW_BYTES = 2 * 1024 * 1024;
const SLOT_BYTES = 64;
const INTERNED_STRING_COUNT = 1024;
const MAX_KEY_COUNT = 512;
const MAX_PREFIX_LENGTH = 1024;

export type InputWindow = ReturnType<typeof createInputWindow>;

/**
 * Scans JSON tokens in a buffer that the input is copied to. As the window is one constant for the life of the
 * process, V8 compiles a read to a single instruction, which halves the cost of a scan. A NUL ends the input: no token
 * holds one, so it bounds every loop. `find…End` takes a token's position and returns the one after it, or -1.
 */
export function createInputWindow() {
  // After the input come the bytes of interned strings and of keys, so that one view compares them all.
  const stringsOffset = WINDOW_BYTES + SLOT_BYTES;
  const keysOffset = stringsOffset + INTERNED_STRING_COUNT * SLOT_BYTES;
  const prefixOffset = keysOffset + MAX_KEY_COUNT * SLOT_BYTES;
  const bytes = Buffer.alloc(prefixOffset + MAX_PREFIX_LENGTH + SLOT_BYTES);
  const view = new DataView(bytes.buffer);
  const strings = Array.from({ length: INTERNED_STRING_COUNT }, () => '');
  let keyCount = 0;

  /** Does not validate escapes, as `parseJson` repairs invalid ones. */
  function findStringEnd(quote: number): number {
    for (let offset = quote + 1; ;) {
      // Eight bytes at a time. XOR with 2 maps the quote to 0x20, so one "below 0x21" test finds it and all controls.
      const low = view.getInt32(offset, true) ^ 0x02020202;
      const high = view.getInt32(offset + 4, true) ^ 0x02020202;
      const inLow = (low - 0x21212121) & ~low & 0x80808080;
      const inHigh = (high - 0x21212121) & ~high & 0x80808080;
      if ((inLow | inHigh) === 0) {
        offset = (offset + 8) | 0;
        continue;
      }
      offset += inLow !== 0 ? findFirstMarkedByte(inLow) : 4 + findFirstMarkedByte(inHigh);
      if (bytes[offset] !== QUOTE) return -1;
      let before = offset++ - 1;
      while (bytes[before] === BACKSLASH) before--;
      if (((offset - before) & 1) === 0) return offset;
    }
  }

  /** The first position after `quote` that is not unescaped ASCII: the closing quote, if the string is plain. */
  function findPlainEnd(quote: number): number {
    for (let offset = quote + 1; ; offset = (offset + 4) | 0) {
      const word = view.getInt32(offset, true);
      const marked = (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101) | word) & 0x80808080;
      if (marked !== 0) return offset + findFirstMarkedByte(marked);
    }
  }

  /** A number, `true`, `false` or `null`. */
  function findScalarEnd(start: number): number {
    const word = view.getInt32(start, true);
    if (word === 0x6c6c756e /* null */ || word === 0x65757274 /* true */) return start + 4;
    if (word === 0x736c6166 /* fals */) return bytes[start + 4] === 0x65 ? start + 5 : -1;
    let offset = bytes[start] === 0x2d /* - */ ? start + 1 : start;
    offset = bytes[offset] === 0x30 ? offset + 1 : findDigitsEnd(offset);
    if (offset >= 0 && bytes[offset] === 0x2e /* . */) offset = findDigitsEnd(offset + 1);
    if (offset >= 0 && ((bytes[offset] as number) | 0x20) === 0x65 /* e */) {
      offset = findDigitsEnd(bytes[offset + 1] === 0x2b || bytes[offset + 1] === 0x2d ? offset + 2 : offset + 1);
    }
    return offset;
  }

  function findDigitsEnd(start: number): number {
    let offset = start;
    while (isDigit(bytes[offset] as number)) offset++;
    return offset > start ? offset : -1;
  }

  function parseScalar(start: number, end: number): number | boolean | null {
    const first = bytes[start] as number;
    if (first > 0x39) return first === 0x6e ? null : first === 0x74;
    let value = 0;
    for (let offset = start; offset < end; offset++) {
      const byte = bytes[offset] as number;
      if (!isDigit(byte) || end - start > 9) return Number(bytes.toString('latin1', start, end));
      value = value * 10 + byte - 0x30;
    }
    return value;
  }

  function areBytesEqual(a: number, b: number, length: number): boolean {
    let index = 0;
    for (; index + 4 <= length; index += 4)
      if (view.getInt32(a + index, true) !== view.getInt32(b + index, true)) return false;
    return ((view.getInt32(a + index, true) ^ view.getInt32(b + index, true)) & ((1 << ((length & 3) * 8)) - 1)) === 0;
  }

  const decodeLatin1 = (start: number, end: number): string => bytes.toString('latin1', start, end);

  /** Most values recur (types, ids, versions), and a table lookup costs less than an allocation. */
  function internString(start: number, end: number): string {
    const length = end - start;
    if (length < 4 || length > SLOT_BYTES - 4) return decodeLatin1(start, end);
    const slot = Math.imul(view.getInt32(start, true) ^ Math.imul(view.getInt32(end - 4, true), 31), 0x9e3779b1) >>> 22;
    const interned = strings[slot] as string;
    const bytesOffset = stringsOffset + slot * SLOT_BYTES;
    if (interned.length === length && areBytesEqual(bytesOffset, start, length)) return interned;
    copyBytes(start, bytesOffset, length);
    const decoded = decodeLatin1(start, end);
    strings[slot] = decoded;
    return decoded;
  }

  /** Stores a key for `areBytesEqual` to compare with, and returns its position. */
  function storeKey(key: string): number {
    const offset = keysOffset + keyCount++ * SLOT_BYTES;
    bytes.write(key, offset, SLOT_BYTES, 'latin1');
    return offset;
  }

  /** Stores a line prefix for `areBytesEqual` to compare with, replacing the previous one. Returns its position, or -1. */
  function storePrefix(start: number, end: number): number {
    if (end - start > MAX_PREFIX_LENGTH) return -1;
    copyBytes(start, prefixOffset, end - start);
    return prefixOffset;
  }

  function copyBytes(from: number, to: number, length: number): void {
    for (let index = 0; index < length; index += 4) view.setInt32(to + index, view.getInt32(from + index, true), true);
  }

  return {
    bytes,
    findStringEnd,
    findPlainEnd,
    findScalarEnd,
    parseScalar,
    areBytesEqual,
    decodeLatin1,
    internString,
    storeKey,
    storePrefix,
    copyBytes,
  };
}

const findFirstMarkedByte = (marks: number): number => (31 - Math.clz32(marks & -marks)) >> 3;
