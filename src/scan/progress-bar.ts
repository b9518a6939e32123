import type { ScanProgress } from './scan.js';

const INITIAL_DELAY_MS = 400;
const REDRAW_INTERVAL_MS = 100;
const BAR_WIDTH = 24;
const ERASE_LINE = '\r\x1b[K';

export interface Terminal {
  columns?: number;
  write(text: string): unknown;
}

/** A one-line progress bar that first appears after `INITIAL_DELAY_MS`. `clear` erases it. */
export function createProgressBar(terminal: Terminal): { update(progress: ScanProgress): void; clear(): void } {
  let nextDrawAt = Date.now() + INITIAL_DELAY_MS;
  let isDrawn = false;
  return {
    update({ files, totalFiles, bytes, totalBytes }) {
      if (Date.now() < nextDrawAt) return;
      nextDrawAt = Date.now() + REDRAW_INTERVAL_MS;
      // A file may have grown since it was measured.
      const fraction = Math.min(1, bytes / totalBytes);
      const bar = '█'.repeat(Math.floor(fraction * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
      const line = `${bar} ${Math.floor(fraction * 100)}%  file ${files} of ${totalFiles}`;
      terminal.write(ERASE_LINE + line.slice(0, (terminal.columns || 80) - 1));
      isDrawn = true;
    },
    clear() {
      if (isDrawn) terminal.write(ERASE_LINE);
    },
  };
}
