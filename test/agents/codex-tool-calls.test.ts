import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { getVerdicts, scanLog } from '../input/saved-logs.js';
import { getFixturePath } from '../support/cli.js';

const readStream = (name: string) =>
  readFileSync(getFixturePath(`other-formats/codex-0.182.0/${name}.stream.jsonl`), 'utf8');

test('a write_stdin item shows that the command is in the background', async () => {
  expect(await scanLog(readStream('polls-then-exit'))).toMatchObject([
    { verdict: 'clean', tasks: [{ status: 'completed' }], findings: [] },
  ]);
});

test('write_stdin items are polls of the only running command', async () => {
  const stream = readStream('empty-polls');
  expect(await getVerdicts(stream)).toEqual(['abandoned']);
  expect(await getVerdicts(stream.split('\n').slice(0, -3).join('\n'))).toEqual(['stuck']);
});

test('a sleep item is a call that may take any time', async () => {
  const stream = readStream('sleep');
  expect(await getVerdicts(stream)).toEqual(['clean']);
  const sleeping = stream.split('\n', 3).map((line) => `2026-01-01T00:00:00Z ${line}\n`);
  expect(await getVerdicts(`${sleeping.join('')}2026-01-01T05:00:00Z heartbeat\n`)).toEqual(['open']);
});
