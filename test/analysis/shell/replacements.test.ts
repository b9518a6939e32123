import { spawn, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { analyzeCommand, checkCommand } from '../../../src/analysis/rules/check-command.js';
import { createTempDirectory, waitUntil } from '../../support/cli.js';
import { COMMAND_SETS, readCases } from './cases.js';

const isProgramMissing = (...programs: string[]) =>
  process.env.CI !== 'true' &&
  programs.some((program) => spawnSync('sh', ['-c', `command -v ${program}`]).status !== 0);

const getReplacement = (command: string) =>
  checkCommand(command)[0]?.replacement ?? expect.unreachable(`no replacement for ${command}`);

/** Resolves when stdout and stderr close, as the shell tools of some agents do. */
function runBash(command: string, cwd: string) {
  const child = spawn('bash', ['-c', command], { cwd, stdio: ['ignore', 'pipe', 'pipe'], timeout: 60_000 });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (output += data));
  return new Promise<{ code: number | null; output: string }>((resolve) =>
    child.on('close', (code) => resolve({ code, output })),
  );
}

const replacements = COMMAND_SETS.flatMap(readCases).flatMap(
  ({ command }) => checkCommand(command)[0]?.replacement ?? [],
);

test('every replacement passes the check', () => {
  expect(replacements.length).toBeGreaterThan(100);
  for (const replacement of replacements) expect(analyzeCommand(replacement), replacement).toEqual({ hazards: [] });
});

test('every loop that has no other hazard gets a replacement, unless its text is in a variable', () => {
  const loops = COMMAND_SETS.flatMap(readCases)
    .map(({ command }) => checkCommand(command))
    .filter((hazards) => hazards.length > 0 && hazards.every(({ rule }) => rule === 'unbounded-loop'));
  expect(loops.filter(([first]) => !first?.replacement).filter(([first]) => !first?.evidence.startsWith('$'))).toEqual(
    [],
  );
});

describe.skipIf(isProgramMissing('bash'))('when run', () => {
  test('bash accepts every replacement', () => {
    const script = replacements.map((replacement) => `f() {\n${replacement}\n}`).join('\n');
    expect(spawnSync('bash', ['-n'], { input: script, encoding: 'utf8' })).toMatchObject({ status: 0, stderr: '' });
  });

  // Each command creates `seen` in its loop, waits for the file `go`, and then prints `after`.
  describe.each([
    'until [ -f go ]; do touch seen; sleep 0.05; done; echo after',
    'true && while :; do [ -f go ] && break; touch seen; sleep 0.05; done && echo after',
    'deadline=after; f=go; ready() { [ -f "$f" ]; }\nuntil ready\ndo\n  # look again\n  touch seen; sleep 0.05\ndone >/dev/null\necho $deadline',
    'until [ -f go ]; do touch seen; sleep 0.05; word=after; continue; done; echo $word',
    "sh -c 'until [ -f go ]; do touch seen; sleep 0.05; done' && echo after",
    'f=go; bash -c "until [ -f \\"$f\\" ]; do touch seen; sleep 0.05; done; echo after"',
    'f=go; sh <<EOF\nuntil [ -f $f ]; do touch seen; sleep 0.05; done\necho after\nEOF',
    'sh <<EOF\nf=go; until [ -f \\$f ]; do touch seen; sleep 0.05; done\necho after\nEOF',
    `bash -c "sh -c 'until [ -f go ]; do touch seen; sleep 0.05; done; echo after'"`,
    'for ((;;)); do until [ -f go ]; do touch seen; sleep 0.05; done; [ -f go ] && break; done; echo after',
  ])('%j', (command) => {
    test.concurrent('continues once the condition is true', async () => {
      const cwd = createTempDirectory();
      const result = runBash(getReplacement(command), cwd);
      await waitUntil(() => existsSync(join(cwd, 'seen')));
      writeFileSync(join(cwd, 'go'), '');
      expect(await result).toEqual({ code: 0, output: 'after\n' });
    });

    test.concurrent('exits 124 on timeout and skips the rest of the command', async () => {
      const result = await runBash(getReplacement(command).replaceAll('300', '1'), createTempDirectory());
      expect(result).toEqual({ code: 124, output: 'timed out after 1s\n' });
    });
  });

  test('a timeout kills the job that the command would have killed', async () => {
    // The job keeps stdout open, so `runBash` resolves only when the job exits.
    const command =
      '(trap "echo stopped; exit" TERM; touch up; for i in $(seq 900); do sleep 0.1; done) & job=$!; for i in $(seq 600); do [ -f up ] && break; sleep 0.1; done; until false; do sleep 0.05; done; kill $job';
    expect(await runBash(getReplacement(command).replaceAll('300', '1'), createTempDirectory())).toEqual({
      code: 124,
      output: 'timed out after 1s\nstopped\n',
    });
  });

  test.skipIf(isProgramMissing('pgrep'))('a wait that matched itself ends', async () => {
    const command = `while pgrep -f "no-such-job-${process.pid}" >/dev/null; do sleep 0.05; done; echo after`;
    expect(await runBash(getReplacement(command), createTempDirectory())).toEqual({ code: 0, output: 'after\n' });
  });

  test.skipIf(isProgramMissing('timeout'))('a smoke test through npm returns, and frees its port', async () => {
    const cwd = createTempDirectory();
    writeFileSync(join(cwd, 'package.json'), JSON.stringify({ scripts: { start: 'node app.cjs; true' } }));
    writeFileSync(
      join(cwd, 'app.cjs'),
      `const server = require('net').createServer().listen(0, '127.0.0.1', () => require('fs').writeFileSync('port', String(server.address().port)));
       setTimeout(process.exit, 80_000);`,
    );
    const command =
      'npm start >log & pid=$!; for i in $(seq 600); do [ -s port ] && break; sleep 0.1; done; kill -9 $pid';
    expect(await runBash(`export npm_config_update_notifier=false; ${getReplacement(command)}`, cwd)).toMatchObject({
      code: 0,
    });
    const port = Number(readFileSync(join(cwd, 'port'), 'utf8'));
    const isRefused = () =>
      new Promise<boolean>((resolve) => {
        const socket = connect(port, '127.0.0.1', () => resolve(!socket.destroy())).on('error', () => resolve(true));
      });
    expect(await waitUntil(isRefused)).toBe(true);
  });
});
