import type { Readable, Writable } from 'node:stream';
import type { RunLimits } from '../analysis/policy/run-limits.js';
import { MODES, type Mode } from '../core/actions.js';
import { parseDisabledRules } from '../core/disabled-rules.js';
import type { Duration } from '../core/duration.js';
import type { RuleId } from '../core/findings.js';
import { type DeadlineOptions, type Limits, resolveLimits } from '../core/limits.js';
import type { SessionReport } from '../core/report.js';
import type { RunEvent } from '../core/run-event.js';
import { parseDurationOption, parseKeepPattern, UsageError, validateLimitOption } from '../core/usage-error.js';

export const RUN_DEFAULTS = { onStuck: 'report', grace: '5s', maxRestarts: 3 } as const;

export interface SuperviseOptions extends DeadlineOptions {
  /** The program and its arguments. No shell reads them. */
  command: readonly string[];
  onStuck?: Mode | undefined;
  /** Delay between SIGTERM and SIGKILL. */
  grace?: Duration | undefined;
  /** Caps the repairs of each session: tasks stopped and sessions resumed. */
  maxRestarts?: number | undefined;
  /** Under `restart`, the longest wait for an announced quota reset. */
  waitForQuota?: Duration | undefined;
  timeout?: Duration | undefined;
  /** In dollars. */
  maxCost?: number | undefined;
  maxTokens?: number | undefined;
  /** Processes whose command line matches are spared, with their descendants. */
  keep?: readonly (string | RegExp)[] | undefined;
  /** Turns the hooks and prompt rules on for this run. */
  guard?: boolean | undefined;
  /** `true` records the run in the history that `stuckwatch history` and `scan` read. */
  history?: boolean | undefined;
  /** With `guard`, also gives the agent the job tools. They are not pre-approved. */
  mcp?: boolean | undefined;
  disable?: readonly RuleId[] | undefined;
  cwd?: string | undefined;
  env?: NodeJS.ProcessEnv | undefined;
  /** Defaults to this process's stdin. */
  stdin?: 'inherit' | 'ignore' | Readable | undefined;
  /** Defaults to `process.stdout`. It is never ended. */
  stdout?: Writable | undefined;
  /** Aborting ends the agent and everything that it started. */
  signal?: AbortSignal | undefined;
  /** Passes this process's signals on to the agent, as the CLI does. */
  forwardSignals?: boolean | undefined;
  /** Called before the agent starts, with a function that returns the current reports of the run's sessions. */
  onStart?: ((sessions: () => SessionReport[]) => void) | undefined;
  onEvent?: ((event: RunEvent) => void) | undefined;
}

/** Validated options with defaults applied. */
export interface RunSettings {
  mode: Mode;
  limits: Limits;
  runLimits: RunLimits;
  graceMs: number;
  maxRestarts: number;
  quotaWaitMs: number | undefined;
  keep: RegExp[];
  disable: RuleId[];
}

export function resolveSettings(options: SuperviseOptions): RunSettings {
  const { command, onStuck: mode = RUN_DEFAULTS.onStuck, timeout, waitForQuota } = options;
  if (!Array.isArray(command) || command.length === 0) throw new UsageError('no command to run; put it after `--`');
  if (options.mcp && !options.guard) throw new UsageError('--mcp needs --guard');
  if (!MODES.includes(mode)) throw new UsageError(`--on-stuck: "${mode}" is not one of ${MODES.join(', ')}`);
  if (waitForQuota !== undefined && mode !== 'restart')
    throw new UsageError(`--wait-for-quota needs --on-stuck restart, got ${mode}`);
  const maxRestarts = options.maxRestarts ?? RUN_DEFAULTS.maxRestarts;
  if (!Number.isInteger(maxRestarts) || maxRestarts < 0)
    throw new UsageError(`--max-restarts must be an integer >= 0, got ${maxRestarts}`);
  return {
    mode,
    limits: resolveLimits(options),
    runLimits: {
      ms: validateLimitOption(
        '--timeout',
        timeout === undefined ? undefined : parseDurationOption('--timeout', timeout),
      ),
      costUsd: validateLimitOption('--max-cost', options.maxCost),
      tokens: validateLimitOption('--max-tokens', options.maxTokens),
    },
    graceMs: parseDurationOption('--grace', options.grace ?? RUN_DEFAULTS.grace),
    maxRestarts,
    quotaWaitMs: waitForQuota === undefined ? undefined : parseDurationOption('--wait-for-quota', waitForQuota),
    keep: (options.keep ?? []).map(parseKeepPattern),
    disable: parseDisabledRules(options.disable),
  };
}
