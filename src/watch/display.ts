import { createEventWriter } from '../output/exporters/flat-event.js';
import { toSingleLine } from '../output/masking/safe-text.js';
import { type LiveSession, renderLiveTable } from '../output/report/live-table.js';
import { formatFinding, supportsColour } from '../output/report/render.js';
import type { WatchEvent } from './options.js';

export const WATCH_FORMATS = ['table', 'lines', 'ndjson'] as const;
export type WatchFormat = (typeof WATCH_FORMATS)[number];

const REDRAW_INTERVAL_MS = 1000;

export interface Display {
  onEvent(event: WatchEvent): void;
  /** Prints a status message to stderr. */
  printMessage(message: string): void;
  close(): void;
}

/** Writes events to stdout. In the `table` format, they are printed above a table that is redrawn in place. */
export async function openDisplay(format: WatchFormat, getRows: () => LiveSession[]): Promise<Display> {
  const { stdout, stderr } = process;
  const colour = supportsColour(stdout);
  let drawnLines: string[] = [];

  const getEraseSequence = (): string => (drawnLines.length > 0 ? `\r\x1b[${drawnLines.length}A\x1b[J` : '');
  function redraw(eventText = ''): void {
    // One column is left free, as terminals differ in when a full line wraps.
    const size = { width: (stdout.columns || 80) - 1, height: (stdout.rows || 24) - 2 };
    const lines = format === 'table' ? ['', ...renderLiveTable(getRows(), { colour, ...size })] : [];
    if (eventText === '' && lines.join('\n') === drawnLines.join('\n')) return;
    stdout.write(getEraseSequence() + eventText + lines.map((line) => `${line}\n`).join(''));
    drawnLines = lines;
  }
  /** The terminal has rewrapped the old table, so its start row is unknown. */
  function onResize(): void {
    stdout.write('\x1b[H\x1b[2J');
    drawnLines = [];
    redraw();
  }
  /** After Ctrl-Z and `fg`, the lines above the cursor are shell output and must not be erased. */
  function onContinue(): void {
    drawnLines = [];
  }
  const timer = format === 'table' ? setInterval(redraw, REDRAW_INTERVAL_MS) : undefined;
  if (timer) stdout.on('resize', onResize);
  process.on('SIGCONT', onContinue);

  function formatEvent(watchEvent: WatchEvent): string {
    const time = new Date().toISOString().replace(/\.\d+/, '');
    const { file } = watchEvent;
    if (watchEvent.event === 'finding') return `${time} ${formatFinding(watchEvent.finding, { colour, file })}\n`;
    const message = watchEvent.event === 'action' ? watchEvent.action.message : watchEvent.message;
    return `${time} ${watchEvent.event === 'action' ? 'action' : 'note'} (${toSingleLine(file, 500)}): ${toSingleLine(message, 600)}\n`;
  }

  return {
    onEvent:
      format === 'ndjson'
        ? await createEventWriter((line) => stdout.write(line))
        : (event) => redraw(formatEvent(event)),
    printMessage(message) {
      if (drawnLines.length > 0) stdout.write(getEraseSequence());
      drawnLines = [];
      stderr.write(`stuckwatch: ${toSingleLine(message, 2000)}\n`);
    },
    close() {
      clearInterval(timer);
      // Erases the echoed `^C`, so that the prompt starts at column 0.
      if (drawnLines.length > 0) stdout.write('\r\x1b[K');
      stdout.off('resize', onResize);
      process.off('SIGCONT', onContinue);
    },
  };
}
