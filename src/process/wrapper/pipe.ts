// Node's own 'pipe' is a socket pair, on which `echo >/dev/stdout` and `cat /dev/stdin` fail in Linux.
import { execFileSync } from 'node:child_process';
import { constants, mkdtempSync, openSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadSyscalls } from '../syscalls.js';

export interface Pipe {
  read: number;
  write: number;
}

export function createAnonymousPipe(): Pipe | undefined {
  const fds = new Int32Array(2);
  return loadSyscalls()?.pipe(fds) === 0 ? { read: fds[0] as number, write: fds[1] as number } : undefined;
}

/** For output only: opening `/dev/stdin` on a named pipe blocks once the writer has closed it. */
export function createNamedPipe(): Pipe | undefined {
  if (process.platform !== 'linux') return undefined;
  let directory: string | undefined;
  try {
    directory = mkdtempSync(join(tmpdir(), 'stuckwatch-'));
    const path = join(directory, 'stdout');
    execFileSync('mkfifo', [path], { stdio: 'ignore' });
    return { read: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), write: openSync(path, 'w') };
  } catch {
    return undefined;
  } finally {
    if (directory) rmSync(directory, { recursive: true, force: true });
  }
}
