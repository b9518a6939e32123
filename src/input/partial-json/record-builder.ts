import { type JsonRecord, LazyValue } from '../../core/json.js';
import { OPEN_BRACE, OPEN_BRACKET, QUOTE } from '../bytes.js';
import { parseJson } from '../parse-json.js';
import type { InputWindow } from './input-window.js';
import type { Member, MemberTable, ProjectionIndex } from './projection-index.js';
import * as Tape from './tape.js';

/** Holds a value's JSON bytes as a latin1 string, which is the cheapest copy. */
class UndecodedValue extends LazyValue {
  private json: string | undefined;

  constructor(json: string) {
    super(undefined);
    this.json = json;
  }

  override value(): unknown {
    if (this.json !== undefined) this.decoded = parseJson(Buffer.from(this.json, 'latin1').toString());
    this.json = undefined;
    return this.decoded;
  }

  override mayStartWith(prefix: string): boolean {
    const head = this.json?.slice(0, prefix.length + 1) ?? '';
    return head[0] !== '"' || head.endsWith(prefix) || head.includes('\\');
  }
}

/** Builds values from the tape of the last scanned record. */
export interface RecordBuilder {
  /** Returns the projected members. */
  buildRecord(): JsonRecord;
  /** Returns one projected member without building the others. */
  getMember(key: string): unknown;
}

export function createRecordBuilder(
  window: InputWindow,
  tape: Int32Array,
  { root, members }: ProjectionIndex,
): RecordBuilder {
  const { END, MEMBER, NEXT, ENTRY_SIZE, START } = Tape;
  const { bytes, findPlainEnd, parseScalar, internString, decodeLatin1 } = window;

  function buildObject(entry: number, projected: MemberTable): JsonRecord {
    const values = new Array(projected.size);
    for (let child = entry + ENTRY_SIZE; child < (tape[entry + NEXT] as number); child = tape[child + NEXT] as number) {
      const member = members[tape[child + MEMBER] as number] as Member;
      values[member.valueIndex] = member.isLazy ? buildLazyValue(child) : buildValue(child, member.projected);
    }
    if (projected.keepsSource) values[projected.size - 1] = buildLazyValue(entry);
    return projected.build(values, 0);
  }

  function buildLazyValue(entry: number): LazyValue {
    return new UndecodedValue(decodeLatin1(tape[entry + START] as number, tape[entry + END] as number));
  }

  function buildValue(entry: number, projected: MemberTable | undefined): unknown {
    const start = tape[entry + START] as number;
    const end = tape[entry + END] as number;
    const byte = bytes[start];
    if (byte === QUOTE) {
      if (findPlainEnd(start) === end - 1) return internString(start + 1, end - 1);
    } else if (byte !== OPEN_BRACE && byte !== OPEN_BRACKET) return parseScalar(start, end);
    else if (projected !== undefined)
      return byte === OPEN_BRACE ? buildObject(entry, projected) : buildItems(entry, projected);
    return parseJson(bytes.toString('utf8', start, end));
  }

  function buildItems(entry: number, projected: MemberTable): unknown[] {
    const items: unknown[] = [];
    for (let child = entry + ENTRY_SIZE; child < (tape[entry + NEXT] as number); child = tape[child + NEXT] as number)
      items.push(buildValue(child, projected));
    return items;
  }

  function getMember(key: string): unknown {
    let value: unknown;
    for (let child = ENTRY_SIZE; child < (tape[NEXT] as number); child = tape[child + NEXT] as number) {
      const found = members[tape[child + MEMBER] as number] as Member;
      if (found.key === key) value = buildValue(child, found.projected);
    }
    return value;
  }

  return { buildRecord: () => buildObject(0, root), getMember };
}
