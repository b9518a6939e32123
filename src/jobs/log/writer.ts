import { createHash } from 'node:crypto';
import { closeSync, openSync, rmSync, writeSync } from 'node:fs';
import { getSegmentPath } from './segments.js';

/** Half of `maxBytes` holds the start of the output. The other half holds its end, in this many rotating files. */
const TAIL_SEGMENT_COUNT = 4;

/** The size and hash of all output, including discarded bytes, and the first write error. */
export interface LogSummary {
  bytes: number;
  sha256: string;
  error?: string;
}

export interface LogWriter {
  /** Never throws: a full disk loses output, but must not affect the command. */
  write(chunk: Buffer): void;
  close(): LogSummary;
}

export function createLogWriter(directory: string, maxBytes: number): LogWriter {
  const headBytes = Math.floor(maxBytes / 2);
  const tailBytes = Math.floor(headBytes / TAIL_SEGMENT_COUNT);
  const hash = createHash('sha256');
  const tailPaths: string[] = [];
  let segment: { fd: number; end: number } | undefined;
  let offset = 0;
  let error: string | undefined;

  function openSegment(): { fd: number; end: number } {
    const path = getSegmentPath(directory, offset);
    if (offset > 0) {
      if (tailPaths.length === TAIL_SEGMENT_COUNT) rmSync(tailPaths.shift() as string, { force: true });
      tailPaths.push(path);
    }
    return { fd: openSync(path, 'a', 0o600), end: offset + (offset === 0 ? headBytes : tailBytes) };
  }

  function closeSegment(): void {
    if (segment) closeSync(segment.fd);
    segment = undefined;
  }

  return {
    write(chunk) {
      hash.update(chunk);
      const start = offset;
      const end = start + chunk.length;
      try {
        while (offset < end) {
          segment ??= openSegment();
          offset += writeSync(segment.fd, chunk, offset - start, Math.min(end, segment.end) - offset);
          if (offset === segment.end) closeSegment();
        }
      } catch (writeError) {
        error ??= (writeError as Error).message;
        // The next chunk starts a new segment, so the gap is visible from the segments' offsets.
        offset = end;
        closeSegment();
      }
    },
    close() {
      closeSegment();
      return { bytes: offset, sha256: hash.digest('hex'), ...(error && { error }) };
    },
  };
}
