import type { ArgumentsCamelCase, InferredOptionTypes } from 'yargs';
import { EXIT_INTERNAL_ERROR, EXIT_LIMIT_REACHED, EXIT_STUCK } from '../../analysis/policy/decide.js';
import { MODES, type Mode } from '../../core/actions.js';
import type { SessionReport } from '../../core/report.js';
import { UsageError } from '../../core/usage-error.js';
import { openExporters } from '../../output/exporters/exporters.js';
import { createEventWriter } from '../../output/exporters/flat-event.js';
import { createRunSnapshot } from '../../output/exporters/run-snapshot.js';
import { sanitizeForTerminal } from '../../output/masking/safe-text.js';
import { renderReport } from '../../output/report/render.js';
import { StartError } from '../../process/launch.js';
import { exitWithStatus } from '../../process/wrapper/exit.js';
import { RUN_DEFAULTS, resolveSettings, type SuperviseOptions } from '../../run/options.js';
import { supervise } from '../../run/supervise.js';
import { limitHeapGrowth } from '../../storage/v8-flags.js';
import type { Command } from '../command.js';
import { resolveConfig, restrictRunSettings } from '../config.js';
import { DEADLINE_OPTIONS, listOption, numberOption, RULE_OPTIONS, textOption } from '../rule-options.js';
import { EXPORTER_OPTIONS } from '../run/exporter-options.js';
import { openOutputFile } from '../run/output-files.js';
import { createStderrReporter } from '../run/stderr-reporter.js';

const EXIT_STATUS_HELP = `Exit status:
  the agent's  Nothing below applies; report mode never exits ${EXIT_STUCK}
  ${EXIT_STUCK}           A session is stuck, abandoned or blocked and did not recover,
               or failed although the agent exited 0
  ${EXIT_LIMIT_REACHED}          --timeout, --max-cost or --max-tokens was reached
  ${EXIT_INTERNAL_ERROR}          Invalid usage, or an error in stuckwatch
  126, 127     The command is not executable, or was not found`;

const OPTIONS = {
  'on-stuck': {
    ...textOption,
    choices: MODES,
    defaultDescription: RUN_DEFAULTS.onStuck,
    describe: 'What to do about a stuck run',
  },
  'abort-on-stuck-watch': { type: 'boolean', describe: 'The same as --on-stuck abort' },
  ...DEADLINE_OPTIONS,
  timeout: { ...textOption, describe: 'End the run after this long (exit 124)' },
  'max-cost': { ...numberOption, describe: 'End the run at this many dollars (exit 124)' },
  'max-tokens': { ...numberOption, describe: 'End the run at this many tokens, cached ones included (exit 124)' },
  'max-restarts': {
    ...numberOption,
    defaultDescription: `${RUN_DEFAULTS.maxRestarts}`,
    describe: 'Maximum task stops and resumes per session',
  },
  'wait-for-quota': { ...textOption, describe: 'Under restart, wait up to this long for a quota to reset' },
  grace: { ...textOption, defaultDescription: RUN_DEFAULTS.grace, describe: 'Delay between SIGTERM and SIGKILL' },
  keep: { ...listOption, describe: 'Spare processes whose command line matches this regular expression' },
  guard: { type: 'boolean', describe: 'Enable the hooks and prompt rules for this run' },
  mcp: { type: 'boolean', describe: 'With --guard, also give the agent the job tools over MCP' },
  history: { type: 'boolean', default: true, describe: 'Record the run; --no-history keeps no record' },
  report: { ...textOption, describe: 'Write the final JSON report to this file' },
  events: { ...textOption, describe: 'Write findings and actions to this file as NDJSON' },
  ...EXPORTER_OPTIONS,
  quiet: { type: 'boolean', alias: 'q', describe: 'Print only findings and actions' },
  ...RULE_OPTIONS,
} as const;

type Arguments = ArgumentsCamelCase<InferredOptionTypes<typeof OPTIONS>>;

export const command: Command = {
  failureExitCode: EXIT_INTERNAL_ERROR,
  register(parser, trailingArgs) {
    parser.command(
      'run',
      'Supervise an agent; report, kill, restart or abort when it is stuck',
      (builder) =>
        builder
          .usage('$0 run [options] -- COMMAND…')
          .options(OPTIONS)
          .demandCommand(0, 0, '', 'put the command to run after `--`')
          .example(
            '# Stop a wait that cannot end, and let the agent continue\n$0 run --on-stuck kill -- claude -p "fix the build"',
            '',
          )
          .example(
            '# End a stuck run with exit status 75\n$0 run --on-stuck abort --max-wait 30m -- claude -p "fix the build"',
            '',
          )
          .epilogue(EXIT_STATUS_HELP),
      (args) => runAgent(args, trailingArgs),
    );
  },
};

async function runAgent(args: Arguments, argv: string[]): Promise<void> {
  const flags = { ...args, onStuck: resolveMode(args) };
  const { waitForQuota, ...config } = await resolveConfig(flags, restrictRunSettings);
  const settings = { ...flags, ...config };
  const options: SuperviseOptions = {
    ...settings,
    command: argv,
    // The file's value applies only under `restart`, so that a flag can select another mode.
    waitForQuota: args.waitForQuota ?? (settings.onStuck === 'restart' ? waitForQuota : undefined),
    forwardSignals: true,
  };
  // Validates `options` before any output file is opened.
  const { mode } = resolveSettings(options);
  const reporter = createStderrReporter(mode, args.quiet === true);
  let getSessions = (): SessionReport[] => [];
  let hasEnded = false;
  const exporters = await openExporters({
    webhook: args.webhook,
    metricsFile: args.metricsFile,
    getSnapshot: () => createRunSnapshot(getSessions(), hasEnded),
    onError: (message) => reporter.onEvent({ event: 'warning', sessionId: null, message }),
  });
  const reportFile = args.report === undefined ? undefined : openOutputFile('--report', args.report);
  const eventsFile = args.events === undefined ? undefined : openOutputFile('--events', args.events);
  const listeners = [
    reporter.onEvent,
    exporters.onEvent,
    ...(eventsFile ? [await createEventWriter(eventsFile.write)] : []),
  ];
  const restoreFlags = limitHeapGrowth();
  try {
    const result = await supervise({
      ...options,
      onStart(getCurrentSessions) {
        getSessions = getCurrentSessions;
      },
      onEvent: (event) => listeners.map((listener) => listener(event)),
    });
    reporter.onResult(result);
    reportFile?.write(await renderReport(result.report, 'json', { colour: false }));
    const failures = [reportFile?.close(), eventsFile?.close()].filter((failure) => failure !== undefined);
    for (const failure of failures) process.stderr.write(`stuckwatch: ${failure}\n`);
    hasEnded = true;
    await exporters.close();
    exitWithStatus({
      code: failures.length > 0 && result.exitCode === 0 ? EXIT_INTERNAL_ERROR : result.exitCode,
      signal: result.signal,
    });
  } catch (error) {
    if (!(error instanceof StartError)) throw error;
    process.stderr.write(`stuckwatch: ${sanitizeForTerminal(error.message)}\n`);
    process.exitCode = error.status;
  } finally {
    restoreFlags();
  }
}

function resolveMode({ onStuck, abortOnStuckWatch }: Arguments): Mode | undefined {
  if (abortOnStuckWatch && onStuck !== undefined && onStuck !== 'abort') {
    throw new UsageError(`--abort-on-stuck-watch contradicts --on-stuck ${onStuck}`);
  }
  return abortOnStuckWatch ? 'abort' : (onStuck as Mode | undefined);
}
