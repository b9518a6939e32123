// A log is a set of append-only files, each named by its start offset in the output, so readers need no lock.
import { createHash } from 'node:crypto';
import { closeSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreEnoent } from '../store/directories.js';

const SEGMENT_NAME = /^output(?:\.(\d+))?\.log$/;

/** Offsets count every byte that the command wrote, including discarded bytes. */
export interface Segment {
  path: string;
  start: number;
  end: number;
}

/** A range of output with no gaps. */
export interface ContiguousRange {
  start: number;
  bytes: Buffer;
}

export function getSegmentPath(directory: string, start: number): string {
  return join(directory, start === 0 ? 'output.log' : `output.${start}.log`);
}

export function listSegments(directory: string): Segment[] {
  return ignoreEnoent(() => readdirSync(directory), [])
    .flatMap((name) => {
      const match = SEGMENT_NAME.exec(name);
      const path = join(directory, name);
      const stat = match && statSync(path, { throwIfNoEntry: false });
      const start = Number(match?.[1] ?? 0);
      return stat ? [{ path, start, end: start + stat.size }] : [];
    })
    .sort((a, b) => a.start - b.start);
}

export function getEndOffset(segments: Segment[]): number {
  return segments.at(-1)?.end ?? 0;
}

/** Reads the retained output starting at offset `from`. */
export function readRanges(segments: Segment[], from = 0): ContiguousRange[] {
  const ranges: { start: number; end: number; parts: Buffer[] }[] = [];
  for (const segment of segments) {
    const start = Math.max(from, segment.start);
    const bytes = start < segment.end ? ignoreEnoent(() => readSegment(segment, start), undefined) : undefined;
    if (!bytes) continue;
    if (ranges.at(-1)?.end !== start) ranges.push({ start, end: start, parts: [] });
    const lastRange = ranges.at(-1) as (typeof ranges)[number];
    lastRange.parts.push(bytes);
    lastRange.end += bytes.length;
  }
  return ranges.map(({ start, parts }) => ({ start, bytes: Buffer.concat(parts) }));
}

/** Returns the size and hash of the concatenated `ranges`. */
export function hashRanges(ranges: ContiguousRange[]): { keptBytes: number; keptSha256: string } {
  const hash = createHash('sha256');
  let keptBytes = 0;
  for (const { bytes } of ranges) {
    hash.update(bytes);
    keptBytes += bytes.length;
  }
  return { keptBytes, keptSha256: hash.digest('hex') };
}

function readSegment({ path, start, end }: Segment, from: number): Buffer {
  const bytes = Buffer.allocUnsafe(end - from);
  const fd = openSync(path, 'r');
  try {
    return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, from - start));
  } finally {
    closeSync(fd);
  }
}
