import { write } from 'node:fs';
import { Writable } from 'node:stream';

/**
 * For a blocking `fd` shared with the agent. With Node's synchronous writes, a paused reader would block this process's
 * timers and signal handlers.
 */
export function createThreadPoolWriter(fd: number): Writable {
  function writeAll(chunk: Buffer, callback: (error?: Error | null) => void, retryMs = 1): void {
    write(fd, chunk, (error, writtenBytes) => {
      // Any process that shares `fd` can make it non-blocking again.
      if (error?.code === 'EAGAIN') setTimeout(writeAll, retryMs, chunk, callback, Math.min(retryMs * 2, 100));
      else if (error || writtenBytes === chunk.length) callback(error);
      else writeAll(chunk.subarray(writtenBytes), callback);
    });
  }
  return new Writable({
    write: (chunk, _encoding, callback) => (chunk.length > 0 ? writeAll(chunk, callback) : callback()),
  });
}
