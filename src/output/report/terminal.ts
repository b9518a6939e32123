import { Chalk, type ChalkInstance } from 'chalk';
import type { Verdict } from '../../core/report.js';
import { collapseMaskedText, sanitizeForTerminal, truncateText } from '../masking/safe-text.js';

export interface TextOptions {
  colour: boolean;
  /** The column at which to wrap sentences; unset disables wrapping. Commands and paths are never wrapped. */
  width?: number | undefined;
}

export function supportsColour(stream: { isTTY?: boolean }): boolean {
  return stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
}

const COLOURED = new Chalk({ level: 1 });
const PLAIN = new Chalk({ level: 0 });

export const getPalette = ({ colour }: TextOptions): ChalkInstance => (colour ? COLOURED : PLAIN);

const VERDICT_COLOURS = {
  stuck: 'red',
  abandoned: 'red',
  blocked: 'red',
  leftovers: 'yellow',
  failed: 'magenta',
  unknown: 'yellow',
  open: 'cyan',
  clean: 'green',
} as const;

export function colouriseVerdict(verdict: Verdict, options: TextOptions, text: string = verdict): string {
  return getPalette(options)[VERDICT_COLOURS[verdict]].bold(text);
}

const MAX_SENTENCE_LENGTH = 600;
const MAX_COMMAND_LENGTH = 1200;
const MAX_COMMAND_LINES = 12;
const LABEL_WIDTH = 10;

/** `text` must already be masked. */
export function wrapText(text: string, indent: number, { width }: TextOptions): string[] {
  const line = collapseMaskedText(text, MAX_SENTENCE_LENGTH);
  const availableWidth = Math.max(30, Math.floor(width || Number.POSITIVE_INFINITY) - indent);
  const lines =
    line.length <= availableWidth ? [line] : line.match(new RegExp(`\\S.{0,${availableWidth - 1}}(?= |$)|\\S+`, 'g'));
  // Wrapping creates new line starts, where a CI runner would interpret `::`.
  return (lines ?? []).map((part) => ' '.repeat(indent) + sanitizeForTerminal(part));
}

export function formatField(label: string, texts: string[], indent: number, options: TextOptions): string[] {
  const lines = texts.flatMap((text) => wrapText(text, indent + LABEL_WIDTH, options));
  return prependLabel(label, lines, indent, options);
}

/** Does not wrap `command`, so that it can be copied. */
export function formatCommandField(label: string, command: string, indent: number, options: TextOptions): string[] {
  const lines = truncateText(sanitizeForTerminal(command).trim(), MAX_COMMAND_LENGTH).split('\n');
  const visibleLines = lines.length > MAX_COMMAND_LINES ? [...lines.slice(0, MAX_COMMAND_LINES - 1), '…'] : lines;
  const margin = ' '.repeat(indent + LABEL_WIDTH);
  return prependLabel(
    label,
    visibleLines.map((line) => margin + getPalette(options).cyan(line)),
    indent,
    options,
  );
}

function prependLabel(label: string, [first, ...rest]: string[], indent: number, options: TextOptions): string[] {
  if (first === undefined) return [];
  const heading = ' '.repeat(indent) + getPalette(options).dim(label.padEnd(LABEL_WIDTH));
  return [heading + first.slice(indent + LABEL_WIDTH), ...rest];
}
