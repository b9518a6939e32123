/**
 * Keeps a failed write to stdout or stderr from ending a command halfway. A reader that has closed, such as `head`,
 * is no error. Any other stdout error is printed once and sets the exit status to `failureStatus`, unless the command
 * has an `error` listener of its own.
 */
export function handleOutputErrors(failureStatus: number): void {
  let isReported = false;
  process.stderr.on('error', () => {});
  process.stdout.on('error', ({ code, message }: NodeJS.ErrnoException) => {
    if (code === 'EPIPE' || code === 'ECONNRESET' || isReported || process.stdout.listenerCount('error') > 1) return;
    isReported = true;
    process.stderr.write(`stuckwatch: cannot write to stdout: ${message}\n`);
    process.once('exit', () => {
      process.exitCode = failureStatus;
    });
  });
}
