import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createFramer } from '../../src/input/framer.js';
import { MAX_NESTING, MAX_RECORD_BYTES } from '../../src/input/limits.js';
import { generateSessionText } from '../../tools/bench/session-log.js';
import { getFixturePath } from '../support/cli.js';
import { TEXT_FORMATS } from './log-formats.js';

function frameText(text: string, chunkBytes = 65_536) {
  const result = { records: [] as unknown[], lines: [] as number[], times: [] as unknown[], skipped: [] as string[] };
  const framer = createFramer({
    onRecord(value, line, time) {
      result.records.push(value);
      result.lines.push(line);
      result.times.push(time);
    },
    onSkip: (line, reason) => result.skipped.push(`${line} ${reason}`),
  });
  // Reuses one buffer for every chunk, as a reader may.
  const bytes = Buffer.from(text);
  const chunk = Buffer.alloc(chunkBytes);
  for (let offset = 0; offset < bytes.length; offset += chunkBytes)
    framer.push(chunk.subarray(0, bytes.copy(chunk, 0, offset)));
  framer.end();
  return result;
}

const parseJsonl = (jsonl: string) =>
  jsonl
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const filterTyped = (records: unknown[]) => records.filter((record) => 'type' in (record as object));

describe.each(Object.entries(TEXT_FORMATS))('%s', (_, format) => {
  const jsonl =
    readFileSync(getFixturePath('recordings/claude-2.1.358/stuck-watch.stream.jsonl'), 'utf8') +
    generateSessionText(1, 60_000);

  test.each([1, 1000, 1 << 20])('gives the same records in chunks of %i bytes', (chunkBytes) => {
    const { records, skipped } = frameText(format(jsonl), chunkBytes);
    expect(skipped).toEqual([]);
    expect(filterTyped(records)).toEqual(parseJsonl(jsonl));
  });
});

test('any JSON objects round-trip, compact or pretty, with or without a prefix', async () => {
  const record = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 4 })).map((fields) => ({ type: 'x', ...fields }));
  const formats = ['jsonl', 'array', 'concatenated', 'pretty', 'pretty array', 'pretty and prefixed'] as const;
  const property = fc.property(fc.array(record, { minLength: 1 }), fc.constantFrom(...formats), (records, format) => {
    const jsonl = records.map((value) => `${JSON.stringify(value)}\n`).join('');
    expect(JSON.stringify(frameText(TEXT_FORMATS[format](jsonl), 13).records)).toBe(JSON.stringify(parseJsonl(jsonl)));
  });
  await fc.assert(property, { seed: 3, numRuns: 500 });
});

test.each(['jsonl', 'prefixed', 'pretty', 'pretty and prefixed', 'pretty with the first line prefixed'] as const)(
  'a record truncated at any byte does not corrupt the next: %s',
  (format) => {
    const truncatedRecord = TEXT_FORMATS[format](
      '{"type":"a","list":[{"text":"{\\"type\\":\\"b\\"} \\\\"},[1]],"n":{}}',
    ).trimEnd();
    const rest = '{"type":"next","list":[{"n":1}]}\n{"type":"last"}\n';
    for (let length = truncatedRecord.indexOf('"') + 1; length < truncatedRecord.length; length++) {
      const { records, skipped } = frameText(`${truncatedRecord.slice(0, length)}\n${TEXT_FORMATS[format](rest)}`);
      expect({ length, records, skipped }).toEqual({ length, records: parseJsonl(rest), skipped: ['1 broken'] });
    }
  },
);

test('a record is reported at the line where it starts, with the time in its prefix', () => {
  const log = [
    'starting',
    '[2026-07-01T10:00:00.250Z] [INFO] {',
    '[2026-07-01T10:00:09.000Z] [INFO]   "n": 1',
    '[2026-07-01T10:00:09.000Z] [INFO] }',
    '2026-07-01 12:00:01,500 +0200 INFO {"n":2}',
    '2026/07/01 10:00:02 [stdout] {"n":3}',
    '{"n":4}',
  ];
  const { lines, times } = frameText(log.join('\n'));
  const start = Date.UTC(2026, 6, 1, 10);
  expect(lines).toEqual([2, 5, 6, 7]);
  expect(times).toEqual([start + 250, start + 1500, start + 2000, undefined]);
});

test.each([
  ['a broken line', '{"n":1,}\n{not json}\n{"n":2}\n', ['1 broken', '2 broken']],
  ['two cut lines in a row', '{"n":"a\n{"n":[\n{"n":2}\n', ['1 broken', '2 broken']],
  ['a cut last line', '{"n":2}\n{"n":"a', ['2 cut']],
  ['a cut last block', '{"n":2}\n{\n  "n": 1,\n', ['2 cut']],
  ['a writer that died mid-line and started again', '{"n":"a{"n":2}\n', ['1 broken']],
  ['other JSON values and prose', 'null\n42\n"text"\n[]\nuse {"n": N} here\n{"n":2}\n', []],
  ['records quoted in a diff or a listing', '+{"n":1}\n   12→{"n":1}\n  "inner": {"n":1},\n{"n":2}\n', []],
  ['NUL bytes that a truncation left', '\0\0\0{"n":2}\n', []],
  ['an array that is cut', '[{"n":2},{"n":"a', ['1 cut']],
  ['words after a record', '{"n":2} (12 ms)\n', []],
])('%s', (_, log, skipped) => {
  expect(frameText(log)).toMatchObject({ records: [{ n: 2 }], skipped });
});

test('only the malformed element of an array is skipped', () => {
  const { records, skipped } = frameText('[{"n":1},{"n":2},{"n":?,"a":{"b":{}}},{"n":4}] done\n');
  expect({ records, skipped }).toEqual({ records: [{ n: 1 }, { n: 2 }, { n: 4 }], skipped: ['1 broken'] });
});

test('a one-line record interleaved with a pretty-printed one leaves both intact', () => {
  expect(frameText('{\n  "a": [\n{"n":1}\n    2\n  ]\n}\n')).toMatchObject({
    records: [{ n: 1 }, { a: [2] }],
    skipped: [],
  });
});

test.each([
  ['{"tokens":***,"n":1}', { tokens: null, n: 1 }],
  ['{\n  "tokens": [REDACTED],\n  "n": 1\n}', { tokens: null, n: 1 }],
  ['{\n  "tokens": [REDACTED]\n  "n": 1\n}', { tokens: null, n: 1 }],
  ['{"text":"a\\^[[1m \\\\*** \\***\\n"}', { text: 'a^[[1m \\*** ***\n' }],
  ['{"text":"a\tb"}', { text: 'a b' }],
  ['{"cost": NaN, "n": 1}', { cost: null, n: 1 }],
])('repairs a record that a log filter corrupted: %j', (log, record) => {
  expect(frameText(log)).toMatchObject({ records: [record], skipped: [] });
});

describe('limits', () => {
  const oversizedRecord = JSON.stringify({ text: 'x'.repeat(MAX_RECORD_BYTES) });
  const createNestedRecord = (depth: number) => `{"a":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`;

  test.each([
    ['a line', `${oversizedRecord}\n{"n":2}\n`],
    ['a block', TEXT_FORMATS.pretty(`${oversizedRecord}\n{"n":2}`)],
    ['the first element of an array', `[${oversizedRecord},{"n":2}]`],
    ['the last element of an array', `[{"n":2},${oversizedRecord}]`],
    ['a deep element of an array', `[{"n":2},${createNestedRecord(MAX_NESTING + 1)}]`],
    ['a deep record', `${createNestedRecord(MAX_NESTING + 1)}\n{"n":2}\n`],
  ])('%s that exceeds the limit is the only record skipped', (_, log) => {
    expect(frameText(log)).toMatchObject({ records: [{ n: 2 }], skipped: ['1 too-large'] });
  });

  test('a record at the nesting limit is read', () => {
    expect(frameText(createNestedRecord(MAX_NESTING)).records).toHaveLength(1);
  });

  test('the size limit is on a record, not on a line', () => {
    const records = Array.from({ length: 20 }, () => ({ text: 'é'.repeat(MAX_RECORD_BYTES / 32) }));
    expect(frameText(JSON.stringify(records), 65_537).records).toEqual(records);
  });
});
