import { type ChildProcess, type SpawnOptions, spawn, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { getWorkingDirectory } from '../../src/process/inspect.js';
import { signalProcess } from '../../src/process/stop.js';
import { listAllProcesses, type ProcessInfo, readProcess } from '../../src/process/table.js';
import { CLI, createTempDirectory, waitUntil } from '../support/cli.js';

export const KILL_MODE_ARGS = ['run', '--quiet', '--on-stuck', 'kill', '--grace', '1s'];
export const REPORT_MODE_ARGS = ['run', '--quiet'];
export const isLinux = process.platform === 'linux';

/** For `skipIf`. Always false in CI, where the program is required. */
export const isProgramMissing = (program: string) =>
  process.env.CI !== 'true' && spawnSync('sh', ['-c', `command -v ${program}`]).status !== 0;

export interface ProcessResult {
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

/** A temporary directory to start processes in. Processes with that working directory are killed after the test. */
export function createProcessFixture() {
  const dir = createTempDirectory();
  const children: ChildProcess[] = [];
  const minStartTime = readProcess(process.pid)?.startTime ?? 0;
  const listFixtureProcesses = () =>
    listAllProcesses().filter(({ pid, startTime }) => startTime >= minStartTime && getWorkingDirectory(pid) === dir);
  onTestFinished(() => {
    for (const child of children) child.kill('SIGKILL');
    for (const entry of listFixtureProcesses()) signalProcess(entry, 'SIGKILL');
  });
  const read = (name: string) => (existsSync(join(dir, name)) ? readFileSync(join(dir, name), 'utf8') : '');

  /** Spawns in a new session, so that a signal to the child's group does not reach the test runner. */
  function start([program, ...args]: string[], { env, ...options }: SpawnOptions = {}) {
    const child = spawn(program as string, args, {
      cwd: dir,
      detached: true,
      env: { ...process.env, ...env },
      ...options,
    });
    children.push(child);
    const output = { stdout: '', stderr: '' };
    child.stdout?.setEncoding('latin1').on('data', (text) => (output.stdout += text));
    child.stderr?.setEncoding('latin1').on('data', (text) => (output.stderr += text));
    child.stdin?.on('error', () => {});
    const waitForEvent = (event: string) =>
      new Promise<ProcessResult>((resolve) => child.on(event, (code, signal) => resolve({ code, signal, ...output })));
    return { child, pid: child.pid as number, output, exited: waitForEvent('exit'), closed: waitForEvent('close') };
  }

  return {
    dir,
    read,
    listFixtureProcesses,
    start,
    /** Runs `script` until its output closes. `$SW` is the CLI. */
    runShell: (script: string, env?: NodeJS.ProcessEnv) =>
      start(['sh', '-c', script], { env: { SW: CLI, ...env }, stdio: ['ignore', 'pipe', 'pipe'] }).closed,
    /** Resolves to the process whose pid is written to file `name`. */
    waitForPidFile: (name: string): Promise<ProcessInfo> =>
      waitUntil(() => (read(name).endsWith('\n') ? readProcess(Number(read(name))) : undefined)),
    waitForFile: (name: string) => waitUntil(() => existsSync(join(dir, name))),
  };
}

/** Shell text for a long sleep that writes its pid to a file. */
export const buildSleepCommand = (name: string) => `sh -c 'echo $$ >${name}; exec sleep 300'`;

/** Shell text that waits for a file. */
export const buildFileWaitCommand = (name: string) => `until [ -s ${name} ]; do sleep 0.05; done`;
