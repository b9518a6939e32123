import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { asLazyValue, getSource, SOURCE } from '../../src/core/json.js';
import { MAX_NESTING } from '../../src/input/limits.js';
import { parseJson } from '../../src/input/parse-json.js';
import { createPartialJsonParser } from '../../src/input/partial-json/parser.js';

const parser = createPartialJsonParser({
  build: (v, i) => ({ kept: v[i++], later: v[i++], inner: v[i++], at: v[i++] }),
  nested: { inner: { build: (v, i) => ({ kept: v[i++], [SOURCE]: v[i++] }) } },
  lazyKeys: ['later'],
});

function parsePartially(source: string | Buffer) {
  const end = parser.scanRecord(Buffer.from(source), 0, '');
  return end < 0 ? undefined : { end, newlines: parser.getNewlineCount(), part: parser.buildRecord() };
}

/** The same members, taken from a full parse. */
function projectMembers(record: { kept?: unknown; later?: unknown; inner?: unknown }) {
  const inner = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(inner);
    return typeof value === 'object' && value !== null ? { kept: Reflect.get(value, 'kept') } : value;
  };
  return JSON.stringify({ kept: record.kept, later: asLazyValue(record.later).value(), inner: inner(record.inner) });
}

const text = fc.string({
  unit: fc.constantFrom('a', 'long text ', '"', '\\', '\n', 'é', '🦋', '#', '!', '\0', ']'),
});
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(text, fc.integer(), fc.double({ noNaN: true }), fc.constantFrom(null, true, false)),
    fc.array(tie('json'), { maxLength: 3 }),
    fc.dictionary(fc.constantFrom('kept', 'kepT', 'k', ''), tie('json')),
  ),
}));
const record = fc.record({
  dropped: json,
  kept: json,
  later: fc.oneof(
    json,
    text.map((s) => s.repeat(20)),
  ),
  inner: json,
});

test('builds the projected members as JSON.parse does, and finds the end', async () => {
  const property = fc.property(record, fc.constantFrom(0, 2), (value, indent) => {
    const source = JSON.stringify(value, null, indent);
    const parsed = parsePartially(`${source} and more`);
    expect(parsed).toMatchObject({ end: Buffer.byteLength(source), newlines: source.split('\n').length - 1 });
    expect(parsed?.part.dropped).toBeUndefined();
    expect(projectMembers(parsed?.part ?? {})).toBe(projectMembers(JSON.parse(source)));
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a lazy value outlives its record, and mayStartWith has no false negative', async () => {
  const property = fc.property(record, (value) => {
    const lazyValue = asLazyValue(parsePartially(JSON.stringify(value))?.part.later);
    parsePartially('{"later":"something else"}');
    if (JSON.stringify(value.later).startsWith('"long')) expect(lazyValue.mayStartWith('long')).toBe(true);
    expect(JSON.stringify(lazyValue.value())).toBe(JSON.stringify(value.later));
  });
  await fc.assert(property, { seed: 3, numRuns: 300 });
  expect(asLazyValue(parsePartially('{"later":"short"}')?.part.later).mayStartWith('long')).toBe(false);
  expect(asLazyValue(parsePartially('{"later":"l\\u006fng"}')?.part.later).mayStartWith('long')).toBe(true);
});

test('an object that keeps its source has there the members that its projection omits', () => {
  const inner = { kept: 1, other: ['é', { a: null }] };
  expect(getSource(parsePartially(JSON.stringify({ inner }))?.part.inner).value()).toEqual(inner);
});

test('one member can be read alone, and of two with one key the last counts', () => {
  parsePartially('{"kept":1,"inner":{"kept":2},"kept":3}');
  expect([parser.getMember('kept'), parser.buildRecord().kept, parser.getMember('at')]).toEqual([3, 3, undefined]);
});

test('accepts a damaged record only if a full parse reads the same from it', async () => {
  const property = fc.property(
    record,
    fc.nat(),
    fc.constantFrom('', ...'"\\{}[],: \n0-.et'),
    (value, position, replacement) => {
      const whole = JSON.stringify(value);
      const at = 1 + (position % (whole.length - 1));
      const bytes = Buffer.from(whole.slice(0, at) + replacement + whole.slice(at + 1));
      const parsed = parsePartially(bytes);
      if (parsed)
        expect(projectMembers(parsed.part)).toBe(
          projectMembers(parseJson(bytes.toString('utf8', 0, parsed.end)) as object),
        );
    },
  );
  await fc.assert(property, { seed: 2, numRuns: 3000 });
});

test.each([
  ['a key spelt with escapes', '{"k\\u0065pt":1}'],
  ['more projected objects than the tape holds', `{"inner":[${'{},'.repeat(20_000)}{}]}`],
  ['nesting past the limit', `{"dropped":${'['.repeat(MAX_NESTING)}${']'.repeat(MAX_NESTING)}}`],
  ['a trailing comma', '{"dropped":[1,]}'],
  ['a compact record that goes on over a line end', '{"dropped":\n  1}'],
])('leaves %s to the full parse', (_, source) => {
  expect(parsePartially(source)).toBeUndefined();
});
