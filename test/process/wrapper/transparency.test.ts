import { spawnSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isAlive } from '../../../src/process/table.js';
import { CLI, waitUntil } from '../../support/cli.js';
import {
  buildFileWaitCommand,
  createProcessFixture,
  isLinux,
  isProgramMissing,
  KILL_MODE_ARGS,
  REPORT_MODE_ARGS,
} from '../process-fixture.js';

const RUN_COMMAND = `"$SW" ${REPORT_MODE_ARGS.join(' ')} --`;

describe.for(['', 'markers'])('with STUCKWATCH_FALLBACK=%s', (fallback) => {
  const env = { STUCKWATCH_FALLBACK: fallback };

  // Each script is run with $W empty and with $W as the wrapper, and must print the same.
  test.for([
    ['arguments', `$W printf '[%s]' '' 'a b' -- --help 1.10 '$HOME' '*' "it's" 'é\n'`],
    ['stdin and its end', `printf 'a\\0b' | $W cat`],
    ['unread stdin', `printf 'a\\nb\\n' | { $W sh -c 'read line'; cat; }`],
    ['the exit status', `$W sh -c 'exit 42'; echo $?`],
    ['/dev/stdout', `$W sh -c 'echo one >/dev/stdout; echo two' | cat`],
    ['a closed reader', `{ $W yes; echo $? >status; } | head -n 1; cat status`],
    ['a script without #!', `echo 'echo plain' >script; chmod +x script; $W ./script`],
    ['more descriptors', `echo in >file; $W sh -c 'cat <&4; echo out >&7' 4<file 7>log; cat log`],
    ['nohup', `nohup $W sh -c 'kill -HUP $$; echo alive'`],
    ["a background job's ignored INT", `$W sh -c 'kill -INT $$; echo alive' & wait`],
    ['the limit on open files', `ulimit -Sn 321; $W sh -c 'ulimit -Sn'`],
    ['the umask and the working directory', `umask 027; $W sh -c 'umask; pwd'`],
    ['a slow reader of stderr', `$W head -c 300000 /dev/zero 2>&1 | { sleep 1; wc -c; }`],
    ['large output on stderr', `$W sh -c 'head -c 300000 /dev/zero >&2' 2>&1 >/dev/null | { sleep 1; wc -c; }`],
    ['the pipe after a death by signal', `{ $W sh -c 'kill $$'; head -c 300000 /dev/zero; } | { sleep 2; wc -c; }`],
    ...(isLinux
      ? [
          ['no other descriptors', `$W sh -c 'ls /proc/$$/fd; :'`],
          [
            'the environment',
            `env -i PATH="$PATH" HOME="$HOME" STUCKWATCH_FALLBACK=$STUCKWATCH_FALLBACK 'a-b=c d' NODE_ENV=x $W env | grep -v -e ^STUCKWATCH_RUN_ -e ^SHLVL= | sort`,
          ],
          [
            'bytes that are not UTF-8',
            `X=$(printf '\\351') $W sh -c 'printf %s "$X" "$@"' sh "$(printf '\\350')" "$(printf '\\347%%')"`,
          ],
        ]
      : []),
  ])('keeps %s', async ([, script]) => {
    const { runShell } = createProcessFixture();
    const [unwrapped, wrapped] = await Promise.all([
      runShell(`mkdir bare; cd bare; W=; ${script}`, env),
      runShell(`mkdir wrapped; cd wrapped; W=${JSON.stringify(RUN_COMMAND.replace('"$SW"', CLI))}; ${script}`, env),
    ]);
    expect(unwrapped.stdout).not.toBe('');
    expect(wrapped.stdout.replace('/wrapped', '/bare')).toBe(unwrapped.stdout);
  });

  test("forwards every byte to a slow reader before raising the agent's signal", async () => {
    const { dir, runShell } = createProcessFixture();
    const bytes = randomBytes(3_000_000);
    writeFileSync(`${dir}/bytes`, bytes);
    const reader = `node -e 'const h = crypto.createHash("sha1"); (async () => { for await (const c of process.stdin) { h.update(c); await timers.promises.setTimeout(20); } console.log(h.digest("hex")); })()'`;
    const { stdout } = await runShell(`${RUN_COMMAND} sh -c 'cat bytes; kill $$' | ${reader}`, env);
    expect(stdout.trim()).toBe(createHash('sha1').update(bytes).digest('hex'));
  });

  test.for(['sleep 300', 'yes', 'while :; do echo; sleep 0.01; done'])(
    'does not wait for `%s`, which holds stdout, nor end it',
    async (holder) => {
      const { start, waitForFile, waitForPidFile } = createProcessFixture();
      const agent = `sh -c 'echo $$ >holder; ${holder}' 2>&- & ${buildFileWaitCommand('holder')}; echo last; : >done`;
      const run = start([CLI, ...REPORT_MODE_ARGS, '--', 'sh', '-c', agent], { env });
      await waitForFile('done');
      expect((await run.closed).stdout).toContain('last\n');
      const holderProcess = await waitForPidFile('holder');
      expect(isAlive(holderProcess)).toBe(true);
    },
  );

  test('a leftover can still write after the wrapper has exited', async () => {
    const { dir, start, waitForFile } = createProcessFixture();
    const agent = `(${buildFileWaitCommand('go')}; head -c 300000 /dev/zero && : >wrote) 2>&- &`;
    await start([CLI, ...REPORT_MODE_ARGS, '--', 'sh', '-c', agent], { env }).closed;
    writeFileSync(`${dir}/go`, 'go');
    expect(await waitForFile('wrote')).toBe(true);
  });
});

test.for([
  ['no-such-command', 127, 'command not found'],
  ['./missing', 127, 'no such file'],
  ['./plain', 126, 'permission denied'],
  ['./', 126, 'is a directory'],
] as const)('%s exits %i with one line', async ([command, code, message]) => {
  const result = await createProcessFixture().runShell(`: >plain; ${RUN_COMMAND} ${command}`);
  expect(result).toMatchObject({
    code,
    stdout: '',
    stderr: expect.stringMatching(new RegExp(`^stuckwatch: .*${message}.*\n$`)),
  });
});

test.for(['SIGINT', 'SIGKILL', 'SIGPIPE', 'SIGUSR1', 'SIGSEGV'])('dies of %s if the agent did', async (signal) => {
  const run = createProcessFixture().start([
    CLI,
    ...REPORT_MODE_ARGS,
    '--',
    'sh',
    '-c',
    `kill -s ${signal.slice(3)} $$`,
  ]);
  expect(await run.exited).toMatchObject({ signal });
});

test.for(['', '2>&1'])('TERM ends a wrapper whose reader has stopped (%s)', async (redirection) => {
  const { start, waitForPidFile } = createProcessFixture();
  const agent = `sh -c 'head -c 100000 /dev/zero; echo $$ >agent; exec yes'`;
  start([
    'sh',
    '-c',
    `sh -c 'echo $$ >wrapper; exec "$@"' sh "$@" ${agent} ${redirection} | sleep 300`,
    'sh',
    CLI,
    ...KILL_MODE_ARGS,
    '--',
  ]);
  await waitForPidFile('agent');
  const wrapperProcess = await waitForPidFile('wrapper');
  process.kill(wrapperProcess.pid, 'SIGTERM');
  expect(await waitUntil(() => !isAlive(wrapperProcess))).toBe(true);
});

test.skipIf(!isLinux || isProgramMissing('pgrep'))("the agent's pgrep finds no part of the wrapper", async () => {
  const { dir, runShell } = createProcessFixture();
  writeFileSync(
    `${dir}/agent`,
    `pgrep -s 0 -f 'needle|node' >found; pgrep -s 0 node; grep -vx $$ found; cat /proc/$PPID/comm`,
  );
  const { stdout } = await runShell(`exec ${RUN_COMMAND} sh agent needle`);
  expect(stdout).toBe('stuckwatch-keep\n');
});

const UNSHARE_ARGS = ['--user', '--map-root-user', '--pid', '--fork', '--mount-proc', '--kill-child'];

// Many containers forbid namespaces, so this cannot be required of CI.
test.runIf(spawnSync('unshare', [...UNSHARE_ARGS, 'true']).status === 0)('works as pid 1', async () => {
  const agent = `(sleep 0.1 &); sleep 0.5; cat /proc/[0-9]*/stat | grep -c ') Z '; kill -TERM 1; exec sleep 300`;
  const run = createProcessFixture().start([
    'unshare',
    ...UNSHARE_ARGS,
    CLI,
    ...KILL_MODE_ARGS,
    '--',
    'sh',
    '-c',
    agent,
  ]);
  expect(await run.closed).toMatchObject({ code: 143, stdout: '0\n' });
});

test('--timeout applies although the reader of stdout and stderr has stopped', async () => {
  const { start, waitForPidFile } = createProcessFixture();
  const wrapper = [CLI, ...REPORT_MODE_ARGS, '--timeout', '3s', '--', 'sh', '-c', 'echo $$ >agent; exec yes'];
  start(['sh', '-c', '"$@" 2>&1 | sleep 300', 'sh', ...wrapper]);
  const agent = await waitForPidFile('agent');
  expect(await waitUntil(() => !isAlive(agent))).toBe(true);
});
