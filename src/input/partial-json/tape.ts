// The parser records the range of each projected value as an entry in an integer array, the tape. An entry is
// identified by its offset. The entries of an object's members, or of an array's items, follow its own.

/** The index of the member that the value, or its enclosing array, belongs to. */
export const MEMBER = 0;
export const START = 1;
export const END = 2;
/** The offset of the first entry after those of the value's contents. */
export const NEXT = 3;
export const ENTRY_SIZE = 4;

/** A record that needs more entries is parsed in full. */
export const createTape = (): Int32Array => new Int32Array(ENTRY_SIZE * 16_384);
