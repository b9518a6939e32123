import {
  appendFileSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { beforeEach, expect, test, vi } from 'vitest';
import { readFileChunks } from '../../src/input/read-log.js';
import { REPORT_FORMATS, renderReport } from '../../src/output/report/render.js';
import { scan } from '../../src/scan/scan.js';
import { createTempDirectory, getFixturePath, runCli, waitUntil } from '../support/cli.js';

vi.mock('../../src/input/read-log.js', { spy: true });

const RECORDINGS = readFileSync(getFixturePath('recordings/verdicts.tsv'), 'utf8')
  .match(/^\S+\.jsonl(?=\t)/gm)
  .map((path) => readFileSync(getFixturePath(`recordings/${path}`), 'utf8'));
const STUCK_LOG = getFixturePath('recordings/claude-2.1.123/stuck-watch.stream.jsonl');
const getCachePath = () => join(process.env.XDG_CACHE_HOME, 'stuckwatch/scan.sqlite');

beforeEach(() => void vi.stubEnv('XDG_CACHE_HOME', createTempDirectory()));

/** A file that has just been written is not cached. */
const waitUntilStable = (path) => waitUntil(() => Date.now() - statSync(path).ctimeMs > 25);

async function createLog(content) {
  const path = join(createTempDirectory(), 'run.jsonl');
  writeFileSync(path, content);
  await waitUntilStable(path);
  return path;
}

async function isServedFromCache(path, options = {}) {
  vi.mocked(readFileChunks).mockClear();
  await scan(path, { cache: true, ...options });
  return vi.mocked(readFileChunks).mock.calls.length === 0;
}

const FILE_EDITS = {
  write: (path, text) => writeFileSync(path, text),
  append: (path, text) => appendFileSync(path, text),
  truncate: (path, text) => writeFileSync(path, text.slice(0, text.length / 2)),
  compress: (path, text) => writeFileSync(path, gzipSync(text)),
  remove: (path) => rmSync(path),
  replace(path, text) {
    writeFileSync(`${path}.tmp`, text);
    renameSync(`${path}.tmp`, path);
  },
  rewriteWithSameSize: (path) => writeFileSync(path, readFileSync(path, 'latin1').replaceAll('2.1.', '3.1.'), 'latin1'),
};

test('every format is identical with and without the cache, whatever happens to the files and options', async () => {
  const steps = fc.record({
    name: fc.constantFrom('a.jsonl', 'b.txt'),
    edit: fc.constantFrom(...Object.keys(FILE_EDITS)),
    recordingIndex: fc.integer({ min: 0, max: RECORDINGS.length - 1 }),
    options: fc.constantFrom({}, {}, { disable: ['unbounded-loop'] }, { maxWait: '1s' }, { verdict: 'stuck' }),
  });
  const renderAllFormats = (report) =>
    Promise.all(REPORT_FORMATS.map((format) => renderReport(report, format, { colour: false })));
  const property = fc.asyncProperty(fc.array(steps, { minLength: 4, maxLength: 8 }), async (steps) => {
    const directory = createTempDirectory();
    for (const { name, edit, recordingIndex, options } of steps) {
      const path = join(directory, name);
      if (!existsSync(path)) writeFileSync(path, '');
      FILE_EDITS[edit](path, RECORDINGS[recordingIndex]);
      if (edit !== 'remove') {
        // As `cp -p` and `rsync -t` do.
        utimesSync(path, 1000, 1000);
        await waitUntilStable(path);
      }
      const expected = await renderAllFormats(await scan(directory, options));
      for (const pass of ['first', 'repeat'])
        expect(await renderAllFormats(await scan(directory, { ...options, cache: true })), pass).toEqual(expected);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
});

test('a repeat scan of all recordings gives the same report, and its progress reaches the total', async () => {
  const directory = getFixturePath('recordings');
  const expected = await scan(directory, { cache: true });
  const onProgress = vi.fn();
  expect(await scan(directory, { cache: true, onProgress })).toStrictEqual(expected);
  const [{ files, totalFiles, bytes, totalBytes }] = onProgress.mock.lastCall;
  expect({ files, bytes }).toEqual({ files: totalFiles, bytes: totalBytes });
});

test('a file is read again only if it, its write-ahead log, an option or the time zone changed', async () => {
  const realPath = await createLog(readFileSync(STUCK_LOG));
  const path = join(createTempDirectory(), 'link.jsonl');
  symlinkSync(realPath, path);
  expect([await isServedFromCache(path), await isServedFromCache(path)]).toEqual([false, true]);
  expect(await isServedFromCache(path, { since: '1d', verdict: 'clean' })).toBe(true);
  expect(await isServedFromCache(path, { stallTimeout: '1m' })).toBe(false);
  expect(await isServedFromCache(path)).toBe(true);
  writeFileSync(`${realPath}-wal`, 'x');
  await waitUntilStable(`${realPath}-wal`);
  expect([await isServedFromCache(path), await isServedFromCache(path)]).toEqual([false, true]);
  vi.stubEnv('TZ', 'Pacific/Chatham');
  expect(await isServedFromCache(path)).toBe(false);
});

test('a result is not cached if its file could change again within the same clock tick', async () => {
  const path = await createLog(readFileSync(STUCK_LOG));
  const clock = vi.spyOn(Date, 'now').mockReturnValue(statSync(path).ctimeMs + 1);
  await scan(path, { cache: true }).finally(() => clock.mockRestore());
  expect(await isServedFromCache(path)).toBe(false);
});

test('a read error is not cached', async () => {
  vi.mocked(readFileChunks).mockImplementationOnce(() => {
    throw new Error('input/output error');
  });
  expect((await scan(STUCK_LOG, { cache: true })).sessions[0].unreadable).toBe(true);
  expect((await scan(STUCK_LOG, { cache: true })).sessions[0].verdict).toBe('stuck');
});

test('the cache holds no secret', async () => {
  const secret = `ghp_${'a1B2'.repeat(9)}`;
  const record = { type: 'result', subtype: 'success', session_id: 's', result: `Pushed with ${secret}.` };
  await scan(await createLog(JSON.stringify(record)), { cache: true });
  const content = readFileSync(getCachePath(), 'latin1');
  expect(content).toContain('Pushed with');
  expect(content).not.toContain(secret);
});

test('the CLI writes a cache by default; the library and --no-cache do not', async () => {
  await scan(STUCK_LOG);
  await runCli(['scan', '--no-cache', STUCK_LOG]);
  expect(existsSync(getCachePath())).toBe(false);
  await runCli(['scan', STUCK_LOG], { env: { XDG_CACHE_HOME: '' } });
  expect(existsSync(join(process.env.HOME, '.cache/stuckwatch/scan.sqlite'))).toBe(true);
});

test('concurrent scans, and scans with a locked, damaged or unwritable cache, print the same and no warning', async () => {
  const args = ['scan', '--format', 'json', getFixturePath('recordings/claude-2.1.123')];
  const expected = await runCli([...args, '--no-cache']);
  expect(expected.stderr).toBe('');
  expect(await Promise.all([1, 2, 3].map(() => runCli(args)))).toEqual([expected, expected, expected]);
  {
    using database = new DatabaseSync(getCachePath());
    database.exec('BEGIN EXCLUSIVE');
    expect(await runCli(args)).toEqual(expected);
  }
  writeFileSync(getCachePath(), 'no database'.repeat(100));
  expect(await runCli(args)).toEqual(expected);
  expect(await runCli(args, { env: { XDG_CACHE_HOME: STUCK_LOG } })).toEqual(expected);
});
