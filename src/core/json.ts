export type JsonRecord = { readonly [key: string]: unknown };

// Transcript formats change with every agent release, so each field is narrowed where it is read.

export const isRecord = (value: unknown): value is JsonRecord =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const EMPTY_RECORD: JsonRecord = Object.freeze({});

export const asRecord = (value: unknown): JsonRecord => (isRecord(value) ? value : EMPTY_RECORD);
export const asArray = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);
export const asString = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

/** Also accepts numeric strings, which models and log pipelines produce. */
export function asNumber(value: unknown): number | undefined {
  const number = typeof value === 'string' && /^-?\d+(?:\.\d+)?$/.test(value) ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}

/** A value that is decoded on first read. */
export class LazyValue {
  constructor(protected decoded: unknown) {}

  value(): unknown {
    return this.decoded;
  }

  /** `false` only for a string that does not start with the literal `_prefix`. */
  mayStartWith(_prefix: string): boolean {
    return true;
  }
}

/** Wraps a member of `Projection.lazyKeys`, which a full parse returns unwrapped. */
export const asLazyValue = (value: unknown): LazyValue => (value instanceof LazyValue ? value : new LazyValue(value));

/** As the last key of a projection, holds the whole object as a `LazyValue`. */
export const SOURCE = Symbol('source');

export const getSource = (record: JsonRecord & { [SOURCE]?: LazyValue }): LazyValue =>
  record[SOURCE] ?? new LazyValue(record);

/** The members of an object to parse. The others are skipped. */
export interface Projection {
  /**
   * Builds the object from `values`, starting at `offset`. Parsed records have hundreds of hidden classes, each of
   * which makes V8 recompile the readers; all objects from one literal share one.
   */
  build(values: readonly unknown[], offset: number): JsonRecord;
  /** Projections of members, applied to an object or to each object in an array. Other values are parsed in full. */
  nested?: Readonly<Record<string, Projection>>;
  /** Members that are large and rarely read: see `asLazyValue`. */
  lazyKeys?: readonly string[];
}

/** Converts epoch milliseconds or an ISO 8601 string to epoch milliseconds. */
export const asTime = (value: unknown): number | undefined => {
  const ms = asNumber(value) ?? (typeof value === 'string' ? Date.parse(value) : undefined);
  return ms !== undefined && Math.abs(ms) < 4e14 ? ms : undefined;
};
