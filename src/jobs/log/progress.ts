import type { JobProgress } from '../job.js';
import { getEndOffset, listSegments, readRanges } from './segments.js';

const PROGRESS_PATTERN = /\[ {0,8}(\d{1,12}) {0,2}\/ {0,8}(\d{1,12}) {0,2}\]/g;
const MAX_MATCH_LENGTH = 48;
const TAIL_BYTES = 64 * 1024;

/** The returned function accepts arbitrary chunks of output and returns the last `[k/N]` so far. */
export function createProgressParser(): (chunk: Buffer) => JobProgress | undefined {
  let overlap = '';
  let latest: JobProgress | undefined;
  return (chunk) => {
    const text = overlap + chunk.toString('latin1');
    overlap = text.slice(-MAX_MATCH_LENGTH);
    for (const match of text.matchAll(PROGRESS_PATTERN)) {
      const [done, total] = [Number(match[1]), Number(match[2])];
      if (total > 0 && done <= total) latest = { done, total };
    }
    return latest;
  };
}

/** The runner saves progress periodically, so the log can be more recent than the state. */
export function readLatestProgress(directory: string): JobProgress | undefined {
  const segments = listSegments(directory);
  const lastRange = readRanges(segments, getEndOffset(segments) - TAIL_BYTES).at(-1);
  return lastRange && createProgressParser()(lastRange.bytes);
}
