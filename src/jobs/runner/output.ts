import type { ChildProcess, StdioOptions } from 'node:child_process';
import { closeSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { createAnonymousPipe, createNamedPipe } from '../../process/wrapper/pipe.js';

export interface OutputReader {
  /** Waits until every writer has closed the pipe, or for `timeoutMs`. */
  drain(timeoutMs: number): Promise<void>;
  close(): void;
}

/** Uses one pipe for stdout and stderr to preserve their order. Falls back to two Node pipes if none can be created. */
export function createOutputChannel(): {
  stdio: StdioOptions;
  read(child: ChildProcess, onData: (chunk: Buffer) => void): OutputReader;
} {
  const pipe = createAnonymousPipe() ?? createNamedPipe();
  return {
    stdio: ['ignore', pipe?.write ?? 'pipe', pipe?.write ?? 'pipe'],
    read(child, onData) {
      if (pipe) closeSync(pipe.write);
      const streams = pipe
        ? [new Socket({ fd: pipe.read, writable: false })]
        : ([child.stdout, child.stderr] as Readable[]);
      const ended = Promise.allSettled(streams.map((stream) => finished(stream.on('data', onData))));
      return {
        async drain(timeoutMs) {
          await Promise.race([ended, sleep(timeoutMs, undefined, { ref: false })]);
          // On a loaded machine the timer can fire before the pipe has been read at all.
          await nextTurn();
        },
        close() {
          for (const stream of streams) stream.destroy();
        },
      };
    },
  };
}
