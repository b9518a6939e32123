import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { accessSync } from 'node:fs';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { createJobEnvironment } from '../../process/markers.js';
import { type ProcessIdentity, readProcess } from '../../process/table.js';
import type { JobSettings } from '../options.js';
import { toNonInteractiveEnvironment } from './environment.js';

/** The runner's input. Sent through a pipe, so that no secret reaches the disk or a command line. */
export interface RunnerRequest extends JobSettings {
  directory: string;
  env: NodeJS.ProcessEnv;
}

export interface PendingRunner {
  identity: ProcessIdentity;
  /**
   * Closes the pipe, as the caller's exit also does. The runner then starts if `directory` exists, and otherwise exits.
   */
  release(): void;
}

// The shell exits immediately, so the runner is outside the caller's session and process tree, and survives a kill of
// the agent's group or tree.
const DETACH_SCRIPT = '"$@" <&3 3<&- >/dev/null & echo $!';

export async function launchRunner(name: string, request: RunnerRequest): Promise<PendingRunner> {
  const script = fileURLToPath(new URL('./job-runner.js', import.meta.url));
  accessSync(script);
  const shell = spawn('/bin/sh', ['-c', DETACH_SCRIPT, 'sh', process.execPath, script], {
    cwd: '/',
    // NODE_OPTIONS is meant for the command, and could make the runner load a project's code or wait for a debugger.
    env: createJobEnvironment(name, { ...process.env, NODE_OPTIONS: undefined }),
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore', 'pipe'],
  });
  await once(shell, 'spawn');
  const channel = (shell.stdio[3] as Socket).on('error', () => {});
  const message: RunnerRequest = {
    ...request,
    env: createJobEnvironment(name, toNonInteractiveEnvironment(request.env)),
  };
  const [pid, writeError] = await Promise.all([
    text(shell.stdout as Readable),
    new Promise((resolve) => channel.write(JSON.stringify(message), resolve)),
  ]);
  const release = (): void => void channel.destroy();
  const runner = writeError ? undefined : readProcess(Number(pid));
  if (runner) return { identity: { pid: runner.pid, startTime: runner.startTime }, release };
  release();
  throw new Error("the job's runner could not be started");
}
