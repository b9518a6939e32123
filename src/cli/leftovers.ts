// Options and output formatting shared by `ps` and `reap`.
import { realpathSync } from 'node:fs';
import type { Argv } from 'yargs';
import { formatDuration } from '../core/duration.js';
import { parseKeepPattern, UsageError } from '../core/usage-error.js';
import { maskDeep, toSingleLine } from '../output/masking/safe-text.js';
import { getListeningPorts, getWorkingDirectory } from '../process/inspect.js';
import { getCommandLine } from '../process/table.js';
import type { Leftover, LeftoverFilter } from '../reap/find.js';

export interface LeftoverOptions {
  json?: boolean;
  keep?: string[];
  run?: string[];
  under?: string;
}

export function addLeftoverOptions(parser: Argv): Argv<LeftoverOptions> {
  const repeatable = { type: 'string', array: true, nargs: 1 } as const;
  return parser.options({
    json: { type: 'boolean', describe: 'Print one JSON document' },
    keep: { ...repeatable, describe: 'Spare command lines that match this regular expression, and their descendants' },
    run: { ...repeatable, describe: 'Only processes left by the run or session with this id' },
    under: {
      type: 'string',
      requiresArg: true,
      describe: 'Only processes whose working directory is this one or below it',
    },
  });
}

export function createLeftoverFilter(
  { keep = [], run, under }: LeftoverOptions,
  trailingArgs: string[],
): LeftoverFilter {
  // Ignoring `trailingArgs` would make `reap --yes -- 123` terminate every leftover process.
  if (trailingArgs.length > 0)
    throw new UsageError(`unexpected argument "${trailingArgs[0]}"; narrow the choice with --run or --under`);
  return {
    keep: keep.map(parseKeepPattern),
    ids: run,
    under: under === undefined ? undefined : resolveDirectory(under),
  };
}

export interface LeftoverRow extends Pick<Leftover, 'owner' | 'id' | 'proof' | 'spared'> {
  pid: number;
  ppid: number;
  command: string;
  cwd?: string;
  startedAt: string;
  ageMs: number;
  rssBytes: number;
  ports: number[];
}

export function toLeftoverRows(leftovers: Leftover[]): LeftoverRow[] {
  const ports = getListeningPorts(leftovers.map((leftover) => leftover.process.pid));
  return leftovers.map(({ process: entry, ...evidence }) =>
    maskDeep({
      pid: entry.pid,
      ppid: entry.ppid,
      command: getCommandLine(entry),
      cwd: getWorkingDirectory(entry.pid),
      startedAt: new Date(entry.startedAt).toISOString(),
      ageMs: Math.max(0, Date.now() - entry.startedAt),
      rssBytes: entry.rssBytes,
      ports: ports.get(entry.pid) ?? [],
      ...evidence,
    }),
  );
}

const EXEMPTION_REASONS = {
  kept: 'it matches --keep',
  'in-use': 'a person may be using it (a terminal, an editor or a shared service)',
};

export function formatRows(rows: LeftoverRow[]): string {
  const formatLine = (pid: string, age: string, memory: string, ports: string, command: string): string =>
    `${pid.padStart(7)}  ${age.padStart(6)}  ${memory.padStart(7)}  ${ports.padEnd(7)}  ${command}\n`;
  const formatDetail = (label: string, text?: string): string =>
    text ? `${' '.repeat(9)}${label}: ${toSingleLine(text, 300)}\n` : '';
  const entries = rows.map(
    (row) =>
      formatLine(
        String(row.pid),
        formatDuration(row.ageMs),
        formatMemory(row.rssBytes),
        row.ports.join() || '-',
        toSingleLine(row.command, 160),
      ) +
      formatDetail('cwd', row.cwd) +
      formatDetail('proof', row.proof) +
      formatDetail('spared', row.spared && EXEMPTION_REASONS[row.spared]),
  );
  return formatLine('PID', 'AGE', 'MEMORY', 'PORTS', 'COMMAND') + entries.join('');
}

/** Such as `3 processes (120 MB)`. */
export function summariseRows(rows: LeftoverRow[]): string {
  const bytes = rows.reduce((sum, row) => sum + row.rssBytes, 0);
  return `${rows.length} ${rows.length === 1 ? 'process' : 'processes'} (${formatMemory(bytes)})`;
}

export const NO_LEFTOVERS_MESSAGE = 'No process left by a dead agent was found.\n';

const formatMemory = (bytes: number): string => `${Math.ceil(bytes / 2 ** 20)} MB`;

function resolveDirectory(path: string): string {
  if (typeof path !== 'string' || path === '')
    throw new UsageError(`--under must be one directory path, got ${JSON.stringify(path)}`);
  try {
    return realpathSync.native(`${path}/.`);
  } catch {
    throw new UsageError(`--under: no such directory: ${path}`);
  }
}
