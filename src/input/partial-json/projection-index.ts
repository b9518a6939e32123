import type { Projection } from '../../core/json.js';
import type { InputWindow } from './input-window.js';

export interface Member {
  key: string;
  /** Its index in `ProjectionIndex.members`. */
  index: number;
  keyLength: number;
  /** The offset of the key's bytes in the input window. */
  bytesOffset: number;
  /** Its index in the `values` argument of `Projection.build`. */
  valueIndex: number;
  /** `undefined` if the whole value is parsed. */
  projected: MemberTable | undefined;
  isLazy: boolean;
  next: Member | undefined;
}

/** A `Projection`, indexed by key. */
export interface MemberTable {
  /** A hash table, so that a key can be looked up without copying it from the input. */
  table: (Member | undefined)[];
  size: number;
  build: Projection['build'];
  keepsSource: boolean;
}

export interface ProjectionIndex {
  root: MemberTable;
  members: Member[];
}

export const hashKey = (firstByte: number, length: number): number => (firstByte + length * 11) & 127;

export function indexProjection(projection: Projection, storeKey: InputWindow['storeKey']): ProjectionIndex {
  const members: Member[] = [];

  function createTable({ build, nested = {}, lazyKeys = [] }: Projection): MemberTable {
    const table = Array.from({ length: 128 }, (): Member | undefined => undefined);
    const empty = build([], 0);
    const keys = Object.keys(empty);
    for (const [valueIndex, key] of keys.entries()) {
      const slot = hashKey(key.charCodeAt(0), key.length);
      const projected = nested[key] && createTable(nested[key]);
      const member = {
        key,
        index: members.length,
        keyLength: key.length,
        bytesOffset: storeKey(key),
        valueIndex,
        projected,
        isLazy: lazyKeys.includes(key),
        next: table[slot],
      };
      members.push(member);
      table[slot] = member;
    }
    const size = Reflect.ownKeys(empty).length;
    return { table, size, build, keepsSource: size > keys.length };
  }

  return { root: createTable(projection), members };
}
