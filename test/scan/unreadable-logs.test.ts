import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync, zstdCompressSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { createTempDirectory, getFixturePath, runCli } from '../support/cli.js';

const CLEAN = readFileSync(getFixturePath('recordings/claude-2.1.123/clean.stream.jsonl'), 'utf8');

test.each([
  ['an archive', 'old.jsonl.xz', Buffer.from('fd377a585a000004', 'hex'), 2, 2],
  ['a truncated gzip file', 'cut.log.gz', gzipSync(CLEAN).subarray(0, -4), 2, 2],
  ['a log with a cut last run', 'cut.jsonl', `${CLEAN}${CLEAN.slice(0, 80)}`, 2, 2],
  ['a log of another program', 'build.log', 'compiling\n', 2, 0],
])('exit status for %s beside a clean log', async (_, name, content, namedStatus, directoryStatus) => {
  const cwd = createTempDirectory();
  writeFileSync(join(cwd, 'clean.jsonl'), CLEAN);
  writeFileSync(join(cwd, name), content);
  expect(await runCli(['scan', 'clean.jsonl', name], { cwd })).toMatchObject({
    code: namedStatus,
    stderr: expect.stringContaining(name),
  });
  expect(await runCli(['scan', '.'], { cwd })).toMatchObject({ code: directoryStatus });
});

test("with no path, reads Codex's archived and compressed sessions", async () => {
  const home = createTempDirectory();
  const session = readFileSync(getFixturePath('recordings/codex-0.177.4/b-passive-wait.session.jsonl'));
  mkdirSync(join(home, 'archived_sessions'));
  writeFileSync(join(home, 'archived_sessions/rollout-1.jsonl.zst'), zstdCompressSync(session));
  const { stdout } = await runCli(['scan', '--format', 'json'], { env: { CODEX_HOME: home } });
  expect(JSON.parse(stdout).sessions).toMatchObject([{ agent: 'codex', verdict: 'abandoned' }]);
});
