import { limitHeapGrowth } from '../storage/v8-flags.js';

/** A heap that has already grown does not shrink, so an input of this size is limited from the start. */
const LARGE_INPUT = { byteCount: 500e6, fileCount: 2000 };
/** For a pipe or a compressed file, whose size is not known in advance. */
const MAX_UNLIMITED_RSS_BYTES = 150e6;
const POLL_INTERVAL_MS = 100;

/** A small heap costs a scan a tenth more CPU time, so this limits heap growth only where memory would run high. */
export function createHeapLimiter(): Disposable & { setInputSize(byteCount: number, fileCount: number): void } {
  let restoreFlags: (() => void) | undefined;
  const timer = setInterval(() => {
    if (process.memoryUsage.rss() > MAX_UNLIMITED_RSS_BYTES) restoreFlags ??= limitHeapGrowth();
  }, POLL_INTERVAL_MS).unref();
  return {
    setInputSize(byteCount, fileCount) {
      if (byteCount > LARGE_INPUT.byteCount || fileCount > LARGE_INPUT.fileCount) restoreFlags ??= limitHeapGrowth();
    },
    [Symbol.dispose]() {
      clearInterval(timer);
      restoreFlags?.();
    },
  };
}
