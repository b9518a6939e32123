import { readFileSync } from 'node:fs';
import { gzipSync, zstdCompressSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { getFixturePath } from '../support/cli.js';
import { formatTime, getVerdicts, joinLines, scanLog } from './saved-logs.js';

const STUCK = readFileSync(getFixturePath('recordings/claude-2.1.123/stuck-watch.stream.jsonl'), 'utf8');
const LINES = STUCK.trimEnd().split('\n');
const TIME = Date.parse(formatTime(0));

const splitText = (text: string) => text.match(/.{1,200}/gs) as string[];
const toDockerEntries = (line: string) =>
  splitText(`${line}\n`).map((log) => ({ log, stream: 'stdout', time: formatTime(0) }));
const toJournalEntry = (MESSAGE, fields = {}) => ({
  __REALTIME_TIMESTAMP: `${TIME}000`,
  SYSLOG_IDENTIFIER: 'run.sh',
  MESSAGE,
  ...fields,
});
const toCloudWatchEvent = (message: string) => ({ logStreamName: 'ecs/agent/1', timestamp: TIME, message });

const FORMATS: Record<string, (lines: string[]) => string | Buffer> = {
  'Docker json-file, with split lines': (lines) => joinLines(lines.flatMap(toDockerEntries)),
  'journalctl -o json': (lines) => joinLines(lines.map((line) => toJournalEntry(line))),
  'journalctl -o json-pretty, with byte arrays': (lines) =>
    joinLines(lines.map((line) => JSON.stringify(toJournalEntry([...Buffer.from(line)]), null, '\t'))),
  'CloudWatch filter-log-events': (lines) => JSON.stringify({ events: lines.map(toCloudWatchEvent) }, null, 4),
  'CloudWatch events, one a line': (lines) => joinLines(lines.map(toCloudWatchEvent)),
  'CloudWatch Logs Insights': (lines) =>
    JSON.stringify(lines.map((line) => ({ '@timestamp': '2026-01-01 00:00:00.000', '@message': line }))),
  zstd: (lines) => zstdCompressSync(joinLines(lines)),
  'zstd frames, concatenated': (lines) => Buffer.concat(lines.map((line) => zstdCompressSync(`${line}\n`))),
  'UTF-16 big-endian': (lines) => Buffer.from(`\ufeff${joinLines(lines)}`, 'utf16le').swap16(),
};

describe.each(Object.entries(FORMATS))('%s', (_, format) => {
  test('gives the verdict of the plain log', async () => {
    const [{ sessionId, reason }] = await scanLog(STUCK);
    expect(await scanLog(format(LINES))).toMatchObject([{ verdict: 'stuck', sessionId, reason, skippedRecords: 0 }]);
  });

  test('shows an exit', async () => {
    expect(await getVerdicts(format([LINES[0], 'Killed']))).toEqual(['failed']);
  });
});

test('reports the line numbers of the outer file', async () => {
  const [session] = await scanLog(joinLines(toDockerEntries('x'.repeat(500)), LINES.flatMap(toDockerEntries)));
  expect(session.turns[0].line).toBe(3 + toDockerEntries(LINES[0]).length);
});

test("reads the exit of the agent's own unit from the journal", async () => {
  const createLog = (unit: string) =>
    joinLines(
      toJournalEntry(LINES[0], { _SYSTEMD_UNIT: 'nightly.service' }),
      toJournalEntry(`${unit}.service: Main process exited, code=killed, status=9/KILL`, {
        SYSLOG_IDENTIFIER: 'systemd',
      }),
    );
  expect(await getVerdicts(createLog('nightly'))).toEqual(['failed']);
  expect(await getVerdicts(createLog('backup'))).toEqual(['open']);
});

test('says how to export the lines that journalctl omits', async () => {
  expect(await scanLog(joinLines(toJournalEntry(null)))).toMatchObject([
    { verdict: 'unknown', notices: [expect.stringContaining('--all')] },
  ]);
});

test.each([
  ['xz -dk', Buffer.from('fd377a585a000004', 'hex')],
  ['unzip', Buffer.from('PK\x03\x04')],
  ['tar -xf', gzipSync(`${'run.jsonl'.padEnd(257, '\0')}ustar\0${STUCK}`)],
])('names `%s` for a format that it does not read', async (command, bytes) => {
  expect(await scanLog(bytes)).toMatchObject([{ unreadable: true, reason: expect.stringContaining(command) }]);
});
