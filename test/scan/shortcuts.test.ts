import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { RECORD_PROJECTION } from '../../src/agents/claude/projection.js';
import { createReader } from '../../src/agents/claude/reader.js';
import { isIgnoredRecord, isProjectionSufficient } from '../../src/agents/claude/record-filters.js';
import { AGENTS } from '../../src/agents/index.js';
import { type JsonRecord, LazyValue, type Projection, SOURCE } from '../../src/core/json.js';
import { scan } from '../../src/scan/scan.js';
import { createRandom, type Random } from '../../tools/bench/random.js';
import { generateSessionText } from '../../tools/bench/session-log.js';
import { reorderKeys, TEXT_FORMATS } from '../input/log-formats.js';
import { getFixturePath } from '../support/cli.js';

const splitLines = (text: string) => text.trim().split('\n');
const recordings = splitLines(readFileSync(getFixturePath('recordings/verdicts.tsv'), 'utf8'))
  .slice(1)
  .map((row) => readFileSync(getFixturePath(`recordings/${row.split('\t')[0]}`), 'utf8'));

const getParseLevel = (record: JsonRecord) =>
  isIgnoredRecord((key) => record[key]) ? 'nothing' : isProjectionSufficient(record) ? 'part' : 'whole';

/** Wraps `value` in a proxy that adds to `missing` every accessed key that the projection omits. */
function trackMissingKeys(value: unknown, shape: Projection | undefined, path: string, missing: Set<string>): unknown {
  if (typeof value !== 'object' || value === null || !shape) return value;
  if (Array.isArray(value)) return value.map((item) => trackMissingKeys(item, shape, path, missing));
  return new Proxy(value, {
    get(target, key) {
      if (!(key in shape.build([], 0))) missing.add(`${path}${String(key)}`);
      if (key === SOURCE) return new LazyValue(target);
      return trackMissingKeys(Reflect.get(target, key), shape.nested?.[String(key)], `${path}${String(key)}.`, missing);
    },
    ownKeys(target) {
      missing.add(`${path}*`);
      return Reflect.ownKeys(target);
    },
  });
}

test('the projection includes every member that the reader accesses on a partially parsed record', () => {
  const missing = new Set<string>();
  for (const log of [...recordings, generateSessionText(10, 200_000)]) {
    const read = createReader();
    for (const record of splitLines(log).map((line) => JSON.parse(line))) {
      const events =
        read(getParseLevel(record) === 'part' ? trackMissingKeys(record, RECORD_PROJECTION, '', missing) : record)
          ?.events ?? [];
      for (const event of events) {
        if (event.type === 'call-ended') event.digest();
        if (event.type === 'call-started') event.fullSignature?.();
      }
    }
  }
  expect([...missing]).toEqual([]);
});

test('every projection takes each of its values once, in order', () => {
  const flattenProjections = (shape: Projection): Projection[] => [
    shape,
    ...Object.values(shape.nested ?? {}).flatMap(flattenProjections),
  ];
  const numbers = Array.from({ length: 100 }, (_, index) => index);
  for (const { build, nested = {}, lazyKeys = [] } of flattenProjections(RECORD_PROJECTION)) {
    const built = build(numbers, 0);
    const keys = Reflect.ownKeys(built);
    expect(keys.map((key) => built[key])).toEqual(numbers.slice(0, keys.length));
    expect(keys).toEqual(expect.arrayContaining([...Object.keys(nested), ...lazyKeys]));
  }
});

test('no agent reads a dropped record, and only Claude Code reads a partially parsed one', () => {
  for (const agent of AGENTS) {
    const allowed = agent.name === 'claude' ? ['part', 'whole'] : ['whole'];
    for (const log of [...recordings, generateSessionText(10, 200_000)]) {
      const read = agent.createReader();
      const records = splitLines(log).map((line) => JSON.parse(line));
      expect(records.filter((record) => read(record) && !allowed.includes(getParseLevel(record)))).toEqual([]);
    }
  }
});

const DECOY_RECORD = JSON.stringify({
  type: 'progress',
  toolUseResult: { backgroundTaskId: 'fake' },
  message: { content: [{ type: 'tool_use', name: 'Bash', input: { command: 'tail -f x \\' } }] },
});

/** Shuffles keys, and inserts decoy records in strings and in members. */
function mutateLog(log: string, random: Random) {
  return splitLines(log).map((line) => {
    const record = JSON.parse(line);
    if (random.chance(0.3)) record[random.pick(['note', 'types', '"type":"progress"'])] = DECOY_RECORD;
    if (random.chance(0.3)) record.nested = JSON.parse(DECOY_RECORD);
    return JSON.stringify(reorderKeys(record, random.shuffle));
  });
}

function corruptLine(line: string, random: Random) {
  const index = random.int(line.length);
  return (
    line.slice(0, index) +
    random.pick(['', '"', '\\', '}', '{', ',', '\t', '***']) +
    (random.chance(0.7) ? line.slice(index + 1) : '')
  );
}

test.each([
  'jsonl',
  'prefixed',
  'pretty',
  'pretty and prefixed',
  'pretty with the first line prefixed',
  'array',
] as const)(
  'shuffled, misleading and broken logs give the same report with and without shortcuts: %s',
  async (form) => {
    const random = createRandom(11);
    const logs = [...recordings, ...Array.from({ length: 30 }, (_, seed) => generateSessionText(seed * 5, 100_000))];
    let skippedCount = 0;
    for (const log of logs) {
      const lines = splitLines(TEXT_FORMATS[form](mutateLog(log, random).join('\n')));
      const text = lines.map((line) => (random.chance(3 / lines.length) ? corruptLine(line, random) : line)).join('\n');
      const report = await scan(Readable.from([text]));
      expect(report).toEqual(await scan(Readable.from([text]), { shortcuts: false }));
      skippedCount += report.sessions[0]?.skippedRecords ?? 0;
    }
    expect(skippedCount).toBeGreaterThan(20);
  },
);
