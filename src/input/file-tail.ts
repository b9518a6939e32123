import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';

const CHUNK_BYTES = 256 * 1024;
const FINGERPRINT_BYTES = 256;

export interface TailListener {
  /** `chunk` may end mid-line; a framer buffers the partial line. */
  onData(chunk: Buffer): void;
  /** The file was truncated, rewritten or replaced. What follows is the new content, from its start. */
  onReset(): void;
}

export interface FileTail {
  /** Reads all new data, and returns true if there was any. Returns false for a missing or unreadable file. */
  poll(): boolean;
}

/** Follows a path from the byte offset `from`. No descriptor is held between polls, so thousands can be followed. */
export function createFileTail(path: string, listener: TailListener, { from = 0 }: { from?: number } = {}): FileTail {
  let offset = from;
  // A file is identified by the first and last bytes read from it. Size and inode would miss a rewrite that has already
  // grown past `offset`, and would treat a longer copy, as rsync makes, as a different log.
  let head: Buffer | undefined;
  let fingerprint: Buffer | undefined;

  const readRange = (fd: number, position: number, length: number): Buffer => {
    const chunk = Buffer.allocUnsafe(length);
    return chunk.subarray(0, readSync(fd, chunk, 0, length, position));
  };
  const readFingerprint = (fd: number): Buffer =>
    readRange(fd, Math.max(0, offset - FINGERPRINT_BYTES), Math.min(offset, FINGERPRINT_BYTES));

  function readNewData(fd: number): boolean {
    const stats = fstatSync(fd);
    if (!stats.isFile()) return false;
    const { size } = stats;
    const currentHead = readRange(fd, 0, Math.min(size, FINGERPRINT_BYTES));
    const wasReplaced = head?.equals(currentHead.subarray(0, head.length)) === false;
    const shouldReset =
      offset > 0 && (wasReplaced || size < offset || fingerprint?.equals(readFingerprint(fd)) === false);
    head = currentHead;
    if (shouldReset) {
      offset = 0;
      fingerprint = undefined;
      listener.onReset();
    }
    const previousOffset = offset;
    fingerprint ??= readFingerprint(fd);
    while (offset < size) {
      const chunk = readRange(fd, offset, Math.min(CHUNK_BYTES, size - offset));
      if (chunk.length === 0) break;
      offset += chunk.length;
      fingerprint = Buffer.concat([fingerprint, chunk.subarray(-FINGERPRINT_BYTES)]).subarray(-FINGERPRINT_BYTES);
      listener.onData(chunk);
    }
    return shouldReset || offset > previousOffset;
  }

  return {
    poll() {
      let fd: number;
      try {
        // Without O_NONBLOCK, opening a named pipe at `path` would block the process.
        fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      } catch {
        return false;
      }
      try {
        return readNewData(fd);
      } finally {
        closeSync(fd);
      }
    },
  };
}
