import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import { isatty } from 'node:tty';

import { getHelperEnvironment, getHelperScriptPath } from './helper.js';
import { getLaunchState } from './inherited.js';
import { createAnonymousPipe, createNamedPipe } from './pipe.js';
import { createThreadPoolWriter } from './thread-writer.js';

export interface Subreaper {
  process: ChildProcess;
  /** This process's ends of the pipes that can serve as the agent's stdin and stdout. */
  input: Socket;
  output: Socket;
}

/** Descriptor numbers in the subreaper that it can pass to the agent. Inherited descriptors follow, in order. */
export const PASSED_FDS = { inputPipe: 4, outputPipe: 5, stdin: 6, stdout: 7, stderr: 8, firstExtra: 9 };

let prestarted: Subreaper | undefined;

/**
 * Starts the subreaper for the first `wrapCommand` while the CLI loads; an unused one exits with this process. Also
 * sets `process.title`, so that the agent's `pkill node` and `pgrep -f` do not match this process, and makes
 * `process.stderr` non-blocking.
 */
export function prestartSubreaper(): void {
  // Node has reset the SIGHUP disposition that `nohup` set.
  if (getLaunchState().ignoredSignals.includes(constants.signals.SIGHUP)) process.on('SIGHUP', () => {});
  prestarted ??= startSubreaper();
  const stderr = Object.assign(createThreadPoolWriter(2), { isTTY: isatty(2) }).on('error', () => {});
  Object.defineProperty(process, 'stderr', { value: stderr });
  // Last, as it overwrites the command line that `getLaunchState` reads.
  process.title = 'stuckwatch';
}

export function acquireSubreaper(): Subreaper {
  const subreaper = prestarted?.process.connected ? prestarted : startSubreaper();
  prestarted = undefined;
  subreaper.process.ref();
  subreaper.process.channel?.ref();
  return subreaper;
}

function startSubreaper(): Subreaper {
  const { descriptors } = getLaunchState();
  const input = createAnonymousPipe();
  const output = createAnonymousPipe() ?? createNamedPipe();
  // Not as the subreaper's descriptors 0 to 2, whose flags and terminal modes Node would set and restore.
  const passedFds = [input?.read ?? 'pipe', output?.write ?? 'pipe', 0, 1, 2, ...descriptors] as const;
  const child = spawn(process.execPath, [getHelperScriptPath('subreaper.cjs')], {
    stdio: ['ignore', 'ignore', 'ignore', 'ipc', ...passedFds],
    env: getHelperEnvironment(),
    cwd: '/',
  });
  // A spawn failure is detected by the closed IPC channel.
  child.on('error', () => {}).unref();
  child.channel?.unref();
  if (input) closeSync(input.read);
  if (output) closeSync(output.write);
  const openParentEnd = (fd: number | undefined, stdioIndex: number, readable: boolean): Socket => {
    const socket =
      fd === undefined ? (child.stdio.at(stdioIndex) as Socket) : new Socket({ fd, readable, writable: !readable });
    return socket.on('error', () => {}).unref();
  };
  return {
    process: child,
    input: openParentEnd(input?.write, PASSED_FDS.inputPipe, false),
    output: openParentEnd(output?.read, PASSED_FDS.outputPipe, true),
  };
}
