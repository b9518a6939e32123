import { cpSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { scan } from '../../src/scan/scan.js';
import { createRunId, getHistoryDirectory, pruneHistory, writeRunRecord } from '../../src/storage/history.js';
import { readHistory } from '../../src/storage/read-history.js';
import { createTempDirectory, getFixturePath } from '../support/cli.js';

const DAY_MS = 24 * 3_600_000;

beforeEach(() => {
  vi.stubEnv('STUCKWATCH_HOME', createTempDirectory());
  cpSync(getFixturePath('history'), getHistoryDirectory(), { recursive: true });
});

function writeFile(name: string, text: string, ageMs = 0) {
  const [path, time] = [join(getHistoryDirectory(), name), new Date(Date.now() - ageMs)];
  writeFileSync(path, text);
  utimesSync(path, time, time);
  return name;
}

test('opens a record of version 1, and matches it with the stream of its run', async () => {
  const { records, problems } = await readHistory();
  expect(problems).toEqual([]);
  expect(records).toMatchObject([{ version: 1, verdict: 'stuck', exitCode: 75 }]);
  const { sessions } = await scan(getFixturePath('history/stream.jsonl'), { history: true });
  expect(sessions).toMatchObject([{ verdict: 'stuck', actions: [{ type: 'end-run' }] }]);
});

test('reports a session that was open when a limit ended its run as failed', async () => {
  const [record] = (await readHistory()).records;
  Object.assign(record.sessions[0], { verdict: 'open', findings: [] });
  writeRunRecord(record);
  const { sessions } = await scan(getFixturePath('history/stream.jsonl'), { history: true });
  expect(sessions).toMatchObject([{ verdict: 'failed', reason: record.sessions[0].actions[0].message }]);
});

test.each([
  ['', 'it is not JSON'],
  ['{"version":1,"id":', 'it is not JSON'],
  ['{"version":1}', 'it has no valid id'],
  ['{"version":2}', 'a newer stuckwatch wrote it, in format 2'],
])('skips a file that contains %j', async (text, message) => {
  writeFile(`${createRunId(new Date())}.json`, text);
  expect(await readHistory()).toMatchObject({ records: [{ version: 1 }], problems: [{ message }] });
});

test('prunes by age, and leaves other files and a write in progress', () => {
  const createName = (extension) => `${createRunId(new Date())}.${extension}`;
  const kept = [
    ...readdirSync(getHistoryDirectory()),
    writeFile(createName('json'), '{}', 89 * DAY_MS),
    writeFile(createName('tmp'), '{'),
    writeFile('notes.json', '{}', 400 * DAY_MS),
  ];
  writeFile(createName('json'), '{}', 91 * DAY_MS);
  writeFile(createName('tmp'), '{', DAY_MS);
  pruneHistory();
  expect(readdirSync(getHistoryDirectory()).sort()).toEqual(kept.sort());
});

test('keeps the 500 most recently updated records', () => {
  const names = Array.from({ length: 505 }, (_, index) =>
    writeFile(`${createRunId(new Date())}.json`, '{}', (index + 1) * 60_000),
  );
  pruneHistory();
  const remaining = new Set(readdirSync(getHistoryDirectory()));
  // The fixture is the most recent record.
  expect(names.filter((name) => remaining.has(name))).toEqual(names.slice(0, 499));
});
