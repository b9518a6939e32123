import { copyFileSync, mkdirSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import type { Report } from '../../src/core/report.js';
import { MAX_RECORD_BYTES } from '../../src/input/limits.js';
import { type ScanProgress, scan } from '../../src/scan/scan.js';
import { generateSessionText } from '../../tools/bench/session-log.js';
import { TEXT_FORMATS } from '../input/log-formats.js';
import { createTempDirectory, getFixturePath } from '../support/cli.js';

const readRecording = (name: string) => readFileSync(getFixturePath(`recordings/claude-2.1.123/${name}.jsonl`), 'utf8');
const CLEAN = readRecording('clean.stream');
const STUCK = readRecording('stuck-watch.stream');

function createDirectoryWith(files: Record<string, string | Buffer>) {
  const directory = createTempDirectory();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  return directory;
}

const listVerdicts = ({ sessions }: Report, directory = '.') =>
  sessions.map(({ file, verdict }) => `${relative(directory, file)} ${verdict}`);
const scanText = async (text: string | Buffer) => (await scan(Readable.from([text]))).sessions;

describe('directories', () => {
  test('lists every log, and other files only if they hold a session', async () => {
    const directory = createDirectoryWith({
      'a/run.jsonl': STUCK,
      'b.log.1.gz': gzipSync(CLEAN),
      'empty.jsonl': '',
      'notes.txt': 'hello',
      'output.txt': CLEAN,
      'README.md': STUCK,
      'node_modules/x/run.jsonl': STUCK,
    });
    expect(listVerdicts(await scan(directory), directory)).toEqual([
      'a/run.jsonl stuck',
      'b.log.1.gz clean',
      'empty.jsonl unknown',
      'output.txt clean',
    ]);
    expect(listVerdicts(await scan(join(directory, 'README.md')), directory)).toEqual(['README.md stuck']);
  });

  test('visits each file once, despite symlinks', async () => {
    const directory = createDirectoryWith({ 'runs/run.jsonl': CLEAN });
    symlinkSync(directory, join(directory, 'runs/loop'));
    symlinkSync('run.jsonl', join(directory, 'runs/latest.jsonl'));
    expect(listVerdicts(await scan([directory, join(directory, 'runs/run.jsonl')]), directory)).toEqual([
      'runs/run.jsonl clean',
    ]);
  });

  test('one unreadable file does not stop the rest', async () => {
    const directory = createDirectoryWith({ 'b.jsonl.gz': Buffer.from([0x1f, 0x8b, 1, 2, 3, 4]), 'c.jsonl': CLEAN });
    symlinkSync('gone', join(directory, 'd.jsonl'));
    expect((await scan([join(directory, 'missing'), directory])).sessions).toMatchObject([
      { unreadable: true, verdict: 'unknown', reason: 'Cannot read it: no such file or directory.' },
      { unreadable: true },
      { verdict: 'clean' },
      { unreadable: true },
    ]);
  });

  test('a directory with no logs is unknown', async () => {
    expect((await scan(createDirectoryWith({ 'notes.txt': 'hello' }))).sessions).toMatchObject([
      { verdict: 'unknown' },
    ]);
  });

  test("with no path, reads the agents' session directories", async () => {
    await expect(scan()).rejects.toThrow(/name a log to scan/);
    const project = join(process.env.HOME as string, '.claude/projects/app');
    mkdirSync(project, { recursive: true });
    copyFileSync(getFixturePath('recordings/claude-2.1.123/clean.session.jsonl'), join(project, 'a.jsonl'));
    expect(listVerdicts(await scan(), project)).toEqual(['a.jsonl clean']);
  });

  test('sessions and their hazards keep their order past the size of one batch', async () => {
    const directory = createTempDirectory();
    const getCommands = (file: number) => [0, 1].map((index) => `tail -f ${file}-${index}.log # ${'x'.repeat(3000)}`);
    const line = (command: string, index: number) => {
      const content = [{ type: 'tool_use', id: `call${index}`, name: 'Bash', input: { command } }];
      return `${JSON.stringify({ type: 'assistant', sessionId: 's', message: { content } })}\n`;
    };
    const files = Array.from({ length: 400 }, (_, index) => 1000 + index);
    for (const file of files) writeFileSync(join(directory, `${file}.jsonl`), getCommands(file).map(line).join(''));
    const { sessions } = await scan(directory);
    expect(sessions.map(({ findings }) => findings.map(({ command }) => command))).toEqual(files.map(getCommands));
  });

  test('reports progress up to the last byte, and can be aborted', async () => {
    const directory = createDirectoryWith({ 'a.jsonl': CLEAN, 'b.jsonl': STUCK });
    const updates: ScanProgress[] = [];
    await scan(directory, { onProgress: (update) => updates.push(update) });
    const bytes = Buffer.byteLength(CLEAN + STUCK);
    expect(updates.at(-1)).toEqual({ files: 2, totalFiles: 2, bytes, totalBytes: bytes });
    await expect(scan(directory, { signal: AbortSignal.abort() })).rejects.toThrow(/abort/);
  });
});

describe('one log', () => {
  test('may hold several sessions', async () => {
    expect((await scanText(STUCK + CLEAN)).map(({ verdict }) => verdict)).toEqual(['stuck', 'clean']);
  });

  test('counts and skips broken, oversized and cut records', async () => {
    const [first, ...rest] = STUCK.split('\n');
    const huge = JSON.stringify({ text: 'x'.repeat(MAX_RECORD_BYTES) });
    const [session] = await scanText(`${[first, '{"type":"assis', huge, ...rest].join('\n')}{"type":`);
    expect(session).toMatchObject({ verdict: 'stuck', skippedRecords: 3 });
    expect(session?.notices.join()).toMatch(/broken.*line 2.*oversized.*line 3.*middle of a record/);
  });

  test("points at the user's own lines, and takes a missing time from the prefix", async () => {
    const log = TEXT_FORMATS['pretty and prefixed amid other text'](STUCK.replace(/"timestamp":"[^"]+"/g, '"was":0'));
    const [task] = (await scanText(log))[0]?.tasks ?? [];
    const lines = log.split('\n').slice((task?.line ?? 0) - 1);
    expect(lines[0]).toBe(`[${task?.startedAt}] [INFO] {`);
    expect(lines.slice(0, 30).join()).toContain('until ');
  });

  test.each([-8, 0, 5.5])(
    'counts the time until a stuck job was cancelled, with a logger at UTC + %d',
    async (zone) => {
      async function scanCancelled(log: string) {
        const [{ endedAt = '' } = {}] = await scanText(log);
        const prefix = (hours: number) =>
          `[${new Date(Date.parse(endedAt) + (zone + hours) * 3_600_000).toISOString().slice(0, -1)}] [INFO] `;
        const text = `${log.trim().replace(/^/gm, prefix(0))}\n${prefix(6)}The job was cancelled\n\n`;
        return { ...(await scanText(text))[0], agentEndedAt: endedAt };
      }
      expect(await scanCancelled(STUCK)).toMatchObject({ verdict: 'stuck', lost: { ms: 6 * 3_600_000 } });
      const clean = await scanCancelled(CLEAN);
      expect(clean).toMatchObject({ verdict: 'clean', startedAt: clean.agentEndedAt, endedAt: clean.agentEndedAt });
    },
  );

  test('with a truncated gzip stream keeps the earlier records, and is not clean', async () => {
    const [session] = await scanText(Buffer.concat([gzipSync(CLEAN), gzipSync(STUCK).subarray(0, 12)]));
    expect(session).toMatchObject({ verdict: 'unknown', notices: [expect.stringContaining('Only part')] });
  });

  test('may come a byte at a time', async () => {
    const bytes = [...gzipSync(STUCK)].map((byte) => Uint8Array.of(byte));
    expect(listVerdicts(await scan(Readable.from(bytes)))).toEqual(['- stuck']);
  });

  test('has its secrets masked', async () => {
    const secret = `ghp_${'a1B2'.repeat(9)}`;
    const report = JSON.stringify(await scanText(STUCK.replaceAll('until ', `GH_TOKEN=${secret}; until `)));
    expect(report).toContain('GH_TOKEN=');
    expect(report).not.toContain(secret);
  });

  test('has secrets masked in the name and the version of what ran', async () => {
    const log = STUCK.replace(/"(model|claude_code_version)":"/g, '$&https://me:hunter2@proxy/');
    const report = JSON.stringify(await scanText(log));
    expect(report).toContain('@proxy/');
    expect(report).not.toContain('hunter2');
  });
});

describe('filters', () => {
  test("since uses the last event time, or the file's mtime if there are no timestamps", async () => {
    const untimed = CLEAN.replace(/"timestamp":"[^"]+"/g, '"was":0');
    const directory = createDirectoryWith({
      'march.jsonl': generateSessionText(1, 5000),
      'new.jsonl': untimed,
      'old.jsonl': untimed,
    });
    utimesSync(join(directory, 'old.jsonl'), 1000, 1000);
    expect(listVerdicts(await scan(directory, { since: '1h' }), directory)).toEqual(['new.jsonl clean']);
    expect(listVerdicts(await scan(directory, { since: '2026-02-01' }), directory)).toEqual([
      'march.jsonl clean',
      'new.jsonl clean',
    ]);
    await expect(scan(directory, { since: '30' })).rejects.toThrow(/--since: "30"/);
  });

  test('verdict keeps what it names, and unreadable files', async () => {
    const directory = createDirectoryWith({ 'a.jsonl': CLEAN, 'b.jsonl': STUCK });
    const report = await scan([directory, join(directory, 'c')], { verdict: 'stuck' });
    expect(listVerdicts(report, directory)).toEqual(['b.jsonl stuck', 'c unknown']);
  });
});

describe('subagent files', () => {
  const createRecord = (
    isSidechain: boolean,
    minute: number,
    type: string,
    content: unknown,
    stop: string | null = null,
  ) => {
    const message = { role: type, content, stop_reason: stop, id: `m${minute}`, usage: { output_tokens: 10 } };
    return `${JSON.stringify({ isSidechain, sessionId: 's1', type, message, timestamp: new Date(minute * 60_000) })}\n`;
  };
  const createToolUse = (name: string, input: object) => [{ type: 'tool_use', id: name, name, input }];
  const createToolResult = (id: string) => [{ type: 'tool_result', tool_use_id: id, content: 'ok' }];
  const delegating =
    createRecord(false, 1, 'user', 'Fix it') +
    createRecord(false, 2, 'assistant', createToolUse('Agent', { prompt: 'Check CI' }));
  const finished =
    delegating +
    createRecord(false, 8, 'user', createToolResult('Agent')) +
    createRecord(false, 9, 'assistant', 'Done.', 'end_turn');
  const watching =
    createRecord(true, 3, 'user', 'Check CI') +
    createRecord(true, 4, 'assistant', createToolUse('Bash', { command: 'until [ -f ok ]; do sleep 1; done' }));
  const muchLater = createRecord(true, 90, 'assistant', [{ type: 'thinking', thinking: '' }]);

  test.each(['s1/subagents/agent-a1.jsonl', 'agent-a1.jsonl'])('%s is part of its parent', async (name) => {
    const directory = createDirectoryWith({ 's1.jsonl': finished, [name]: watching });
    const evidence = [`In a subagent: ${join(directory, name)}:2`];
    expect((await scan(directory)).sessions).toMatchObject([
      {
        file: join(directory, 's1.jsonl'),
        verdict: 'clean',
        usage: { tokens: 30 },
        findings: [{ rule: 'unbounded-loop', evidence }],
      },
    ]);
  });

  test('a stuck subagent makes its parent stuck, even if only the parent file is given', async () => {
    const directory = createDirectoryWith({
      's1.jsonl': delegating,
      's1/subagents/agent-a1.jsonl': watching + muchLater,
    });
    expect(listVerdicts(await scan(join(directory, 's1.jsonl')), directory)).toEqual(['s1.jsonl stuck']);
  });

  test('one without its parent is a session', async () => {
    const directory = createDirectoryWith({ 'agent-a1.jsonl': watching });
    expect(listVerdicts(await scan(directory), directory)).toEqual(['agent-a1.jsonl open']);
  });
});
