import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ResultCache } from '../../src/storage/result-cache.js';
import { createTempDirectory } from '../support/cli.js';

const FILE_NAME = 'test.sqlite';
const DAY_MS = 86_400_000;
const getCachePath = () => join(process.env.XDG_CACHE_HOME, 'stuckwatch', FILE_NAME);

beforeEach(() => void vi.stubEnv('XDG_CACHE_HOME', createTempDirectory()));
afterEach(() => void vi.useRealTimers());

function writeEntries(entries, maxBytes = undefined) {
  using cache = new ResultCache(FILE_NAME, maxBytes);
  for (const [key, value] of Object.entries(entries)) cache.set(key, 'v1', value);
}

function readValues(keys, version = 'v1') {
  using cache = new ResultCache(FILE_NAME);
  return keys.map((key) => cache.get(key, version));
}

test('returns a value only for its key and version', () => {
  writeEntries({ a: 'é😀' });
  expect(readValues(['a', 'b'])).toEqual(['é😀', undefined]);
  expect(readValues(['a'], 'v2')).toEqual([undefined]);
});

test('only the owner can read the directory and the file', () => {
  writeEntries({ a: '1' });
  expect([dirname(getCachePath()), getCachePath()].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
});

test('evicts the oldest entries at maxBytes, and the file stops growing', () => {
  const value = 'x'.repeat(10_000);
  for (let index = 0; index < 100; index++) writeEntries({ [index]: value }, 50_000);
  writeEntries({ oversized: value.repeat(6) }, 50_000);
  expect(readValues(['0', '95', '96', '99', 'oversized'])).toEqual([undefined, undefined, value, value, undefined]);
  expect(statSync(getCachePath()).size).toBeLessThan(150_000);
});

test('deletes an entry that was not used for 30 days', () => {
  writeEntries({ used: '1', unused: '2' });
  for (const dayCount of [20, 11]) {
    vi.setSystemTime(Date.now() + dayCount * DAY_MS);
    expect(readValues(['used'])).toEqual(['1']);
  }
  expect(readValues(['used', 'unused'])).toEqual(['1', undefined]);
});

test('a damaged file gives the right value or none', async () => {
  const entries = Object.fromEntries(
    Array.from({ length: 20 }, (_, index) => [`key${index}`, `${index};`.repeat(300)]),
  );
  writeEntries(entries);
  const original = readFileSync(getCachePath());
  const offsets = fc.integer({ min: 0, max: original.length });
  const property = fc.property(fc.array(fc.tuple(offsets, fc.nat(255))), fc.option(offsets), (edits, length) => {
    const damaged = Buffer.from(original);
    for (const [offset, byte] of edits) damaged[offset] = byte;
    writeFileSync(getCachePath(), damaged.subarray(0, length ?? undefined));
    for (const [index, value] of readValues(Object.keys(entries)).entries())
      expect([entries[`key${index}`], undefined]).toContain(value);
    writeEntries({ added: '1' });
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test('replaces a file that is no database', () => {
  writeEntries({});
  writeFileSync(getCachePath(), 'no database'.repeat(100));
  expect(readValues(['a'])).toEqual([undefined]);
  writeEntries({ a: '1' });
  expect(readValues(['a'])).toEqual(['1']);
});
