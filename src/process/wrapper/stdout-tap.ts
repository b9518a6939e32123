import { fstatSync } from 'node:fs';
import type { Socket } from 'node:net';
import type { Writable } from 'node:stream';
import { startShell } from './helper.js';
import { createThreadPoolWriter } from './thread-writer.js';

export interface StdoutTap {
  isBlocked(): boolean;
  error(): Error | undefined;
  /** Call after the agent's exit. Reads the remaining output, and resolves when it has been written. */
  drain(): Promise<void>;
  /** Reads the remaining output and closes the pipe. */
  close(): Promise<void>;
}

// When the agent exits, its unread output is in the pipe, whose capacity is at most this.
const MAX_PIPE_CAPACITY_BYTES = 2 ** 20;
// Time for a filter such as `tee` to forward the final output, if another process also holds the pipe open.
const OUTPUT_DRAIN_MS = 200;

/** Forwards `source` to `destination` with back-pressure, and passes each chunk to `onChunk`, ignoring its errors. */
export function tapStdout(source: Socket, destination: Writable | 'hold', onChunk: (chunk: Buffer) => void): StdoutTap {
  const target = destination === 'hold' ? undefined : toNonBlockingWriter(destination);
  let failure: Error | undefined;
  let flushed = Promise.resolve();
  let cancelFlush = (): void => {};
  let drainState: { remainingBytes: number; finish(): void } | undefined;
  let remainingRead: Promise<void> | undefined;

  // Closing this end gives the agent the same EPIPE that it would get without the wrapper.
  function onError(error: Error): void {
    failure ??= error;
    source.destroy();
    cancelFlush();
  }
  const onTargetClosed = (): void => onError(Object.assign(new Error('the reader has closed'), { code: 'EPIPE' }));

  function forwardChunk(chunk: Buffer): void {
    if (target) {
      flushed = new Promise((resolve) => {
        cancelFlush = resolve;
        const canWriteMore = target.write(chunk, (error) => {
          if (error) onError(error);
          resolve();
        });
        if (!canWriteMore && !drainState) source.pause();
      });
    }
    try {
      onChunk(chunk);
    } catch {
      // An analysis error must not affect the agent.
    }
    if (!drainState) return;
    drainState.remainingBytes -= chunk.length;
    if (drainState.remainingBytes <= 0) drainState.finish();
  }

  function readRemaining(): Promise<void> {
    remainingRead ??= new Promise((resolve) => {
      // Timers run before I/O, so a delayed event loop gets one more iteration to read.
      const timer = setTimeout(() => setImmediate(finish), OUTPUT_DRAIN_MS);
      function finish(): void {
        clearTimeout(timer);
        source.off('data', forwardChunk);
        target?.off('drain', resume);
        void flushed.then(() => failure || target?.off('error', onError).off('close', onTargetClosed));
        resolve();
      }
      drainState = { remainingBytes: source.readableLength + MAX_PIPE_CAPACITY_BYTES, finish };
      if (source.destroyed) finish();
      else source.once('close', finish).resume();
    });
    return remainingRead;
  }

  const resume = (): unknown => source.resume();
  target?.on('error', onError).on('close', onTargetClosed).on('drain', resume);
  source.on('data', forwardChunk).ref();
  return {
    isBlocked: () => !failure && (target?.writableNeedDrain ?? false),
    error: () => failure,
    drain: () => readRemaining().then(() => flushed),
    async close() {
      await readRemaining();
      // Remaining processes would get SIGPIPE on their next write. This reader exits when the last writer closes.
      if (source.readable) startShell('exec cat', { detached: true, stdio: [source, 'ignore', 'ignore'] });
      source.destroy();
    },
  };
}

/** Descriptor 1 is blocking if it is a terminal, or after `2>&1`, as the agent then shares it. */
function toNonBlockingWriter(target: Writable): Writable {
  if (!('fd' in target) || target.fd !== 1) return target;
  const [stdout, stderr] = [fstatSync(1), fstatSync(2)];
  if (!stdout.isCharacterDevice() && (stdout.dev !== stderr.dev || stdout.ino !== stderr.ino)) return target;
  return createThreadPoolWriter(1);
}
