import { existsSync, statSync } from 'node:fs';
import { dirname, normalize } from 'node:path';
import type { ArgumentsCamelCase, InferredOptionTypes } from 'yargs';
import { AGENTS } from '../../agents/index.js';
import { resolveLimits } from '../../core/limits.js';
import { parseDurationOption, parseKeepPattern, UsageError } from '../../core/usage-error.js';
import { openExporters } from '../../output/exporters/exporters.js';
import { RUN_DEFAULTS } from '../../run/options.js';
import { openDisplay, WATCH_FORMATS, type WatchFormat } from '../../watch/display.js';
import type { KillSettings } from '../../watch/options.js';
import { createWatchSnapshot, toLiveSession } from '../../watch/overview.js';
import type { Command } from '../command.js';
import { resolveConfig, restrictWatchSettings } from '../config.js';
import { DEADLINE_OPTIONS, listOption, numberOption, RULE_OPTIONS, textOption } from '../rule-options.js';
import { EXPORTER_OPTIONS } from '../run/exporter-options.js';

const MAX_LISTED_ROOTS = 5;

const OPTIONS = {
  format: {
    ...textOption,
    choices: [...WATCH_FORMATS, 'text'],
    default: 'text',
    describe: 'Output format; text is a table on a terminal, and otherwise lines',
  },
  ...DEADLINE_OPTIONS,
  kill: { type: 'boolean', describe: "Stop a stuck task where its processes are provably that task's" },
  'max-kills': {
    ...numberOption,
    defaultDescription: `${RUN_DEFAULTS.maxRestarts}`,
    describe: 'Maximum task stops per session',
  },
  grace: { ...textOption, defaultDescription: RUN_DEFAULTS.grace, describe: 'Delay between SIGTERM and SIGKILL' },
  keep: { ...listOption, describe: 'Spare tasks with a command line that matches this regular expression' },
  metrics: { ...textOption, describe: 'Serve Prometheus metrics at HOST:PORT; a bare PORT means loopback' },
  ...EXPORTER_OPTIONS,
  ...RULE_OPTIONS,
} as const;

type Arguments = ArgumentsCamelCase<InferredOptionTypes<typeof OPTIONS>>;

export const command: Command = {
  register(parser, trailingArgs) {
    parser.command(
      'watch',
      "Follow live transcripts; with no path, the agents' session directories",
      (builder) =>
        builder
          .usage('$0 watch [options] [PATH…]\n\nFollow files and directories of live transcripts until interrupted.')
          .strict(false)
          .strictOptions()
          .options(OPTIONS)
          .example('# Show what each agent on this machine is waiting for\n$0 watch', '')
          .example(
            '# Stop stuck tasks, and serve Prometheus metrics\n$0 watch --kill --max-wait 30m --metrics 9464',
            '',
          )
          .example('# Write findings as NDJSON\n$0 watch logs/ --format ndjson', ''),
      (args) => runWatch(args, [...args._.slice(1).map(String), ...trailingArgs]),
    );
  },
};

async function runWatch(flags: Arguments, paths: string[]): Promise<void> {
  const args = { ...flags, ...(await resolveConfig(flags, restrictWatchSettings)) };
  const roots =
    paths.length > 0 ? paths.map(validatePath) : AGENTS.flatMap((agent) => agent.getSessionDirectories(process.env));
  const settings = {
    limits: resolveLimits(args),
    disable: args.disable,
    kill: resolveKillSettings(args),
    keep: (args.keep ?? []).map(parseKeepPattern),
  };
  const { Watcher } = await import('../../watch/watcher.js');
  const watcher = new Watcher(roots, {
    ...settings,
    onEvent(event) {
      display.onEvent(event);
      exporters.onEvent(event);
    },
  });
  const { webhook, metrics, metricsFile } = args;
  const getSnapshot = () => createWatchSnapshot(watcher);
  const exporters = await openExporters({
    webhook,
    metrics,
    metricsFile,
    getSnapshot,
    onError: (text) => display.printMessage(text),
  });
  const display = await openDisplay(resolveFormat(args.format), () => watcher.getSessions().map(toLiveSession));
  const shutdown = waitForShutdown();
  const rootLabels = roots
    .toSorted((a, b) => Number(existsSync(b)) - Number(existsSync(a)))
    .slice(0, MAX_LISTED_ROOTS)
    .map((root) => (existsSync(root) ? root : `${root} (does not exist yet)`));
  if (roots.length > MAX_LISTED_ROOTS) rootLabels.push(`and ${roots.length - MAX_LISTED_ROOTS} more`);
  try {
    if (exporters.metricsUrl) display.printMessage(`metrics are at ${exporters.metricsUrl}`);
    watcher.start();
    display.printMessage(`watching ${rootLabels.join(', ')}`);
    await shutdown;
  } finally {
    await watcher.close();
    display.close();
    await exporters.close();
  }
}

/** The path need not exist yet, but its parent directory must: a missing parent is probably a typo. */
function validatePath(argument: string): string {
  const path = normalize(argument).replace(/(?<=.)\/$/, '');
  const stats = argument === '-' ? undefined : statSync(path, { throwIfNoEntry: false });
  if (argument === '-' || (stats && !stats.isFile() && !stats.isDirectory()))
    throw new UsageError(`${argument}: watch follows files and directories; for a pipe, use \`run\` or \`scan -\``);
  if (argument === '' || !existsSync(dirname(path))) throw new UsageError(`${argument}: no such file or directory`);
  return path;
}

function resolveKillSettings({
  kill,
  maxKills = RUN_DEFAULTS.maxRestarts,
  grace = RUN_DEFAULTS.grace,
}: Arguments): KillSettings | undefined {
  if (!Number.isInteger(maxKills) || maxKills < 0)
    throw new UsageError(`--max-kills must be an integer >= 0, got ${maxKills}`);
  const graceMs = parseDurationOption('--grace', grace);
  return kill ? { maxKills, graceMs } : undefined;
}

function resolveFormat(name: string): WatchFormat {
  if (name !== 'text') return name as WatchFormat;
  return process.stdout.isTTY && process.env.TERM !== 'dumb' ? 'table' : 'lines';
}

/** Resolves on SIGINT, SIGTERM or EPIPE on stdout. A second signal is not handled. */
function waitForShutdown(): Promise<void> {
  return new Promise((resolve, reject) => {
    function onShutdown(): void {
      process.off('SIGINT', onShutdown).off('SIGTERM', onShutdown);
      resolve();
    }
    process.on('SIGINT', onShutdown).on('SIGTERM', onShutdown);
    process.stderr.on('error', () => {});
    process.stdout.on('error', (error: NodeJS.ErrnoException) =>
      error.code === 'EPIPE' ? onShutdown() : reject(error),
    );
  });
}
