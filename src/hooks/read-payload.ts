import { readSync } from 'node:fs';
import { asRecord, type JsonRecord } from '../core/json.js';

const MAX_PAYLOAD_BYTES = 16 * 2 ** 20;
const INITIAL_BUFFER_BYTES = 64 * 1024;
/** How long stdin may stay open and empty. */
const READ_TIMEOUT_MS = 2000;
const RETRY_DELAY_MS = 2;

/** Parses the JSON on stdin without waiting for EOF, because a harness may never close stdin. */
export function readPayload(): JsonRecord {
  makeStdinNonBlocking();
  let buffer: Buffer = Buffer.allocUnsafeSlow(INITIAL_BUFFER_BYTES);
  for (let length = 0; ;) {
    if (length === INITIAL_BUFFER_BYTES) buffer = Buffer.concat([buffer], MAX_PAYLOAD_BYTES);
    const bytesRead = readStdinChunk(buffer, length);
    length += bytesRead;
    if (bytesRead > 0 && !/\}\s*$/.test(buffer.toString('latin1', Math.max(0, length - 16), length))) continue;
    try {
      return asRecord(JSON.parse(buffer.toString('utf8', 0, length).trimStart()));
    } catch (error) {
      if (bytesRead === 0) throw error;
    }
  }
}

interface PipeBinding {
  Pipe: new (type: number) => { open(descriptor: number): number };
}

/**
 * A blocking read cannot time out. libuv sets O_NONBLOCK on a descriptor that it opens, and Node restores the flag at
 * exit. `process.stdin` would do the same, but first loads `node:net`, which costs several milliseconds on every event.
 */
function makeStdinNonBlocking(): void {
  try {
    const { Pipe } = (process as unknown as { binding(name: string): PipeBinding }).binding('pipe_wrap');
    new Pipe(0).open(0);
  } catch {
    // The permission model forbids `process.binding`.
    void process.stdin;
  }
}

function readStdinChunk(buffer: Buffer, offset: number): number {
  for (let waitedMs = 0; ; waitedMs += RETRY_DELAY_MS) {
    try {
      return readSync(0, buffer, offset, buffer.length - offset, null);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN' || waitedMs >= READ_TIMEOUT_MS) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_DELAY_MS);
    }
  }
}
