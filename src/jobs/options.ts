import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Duration } from '../core/duration.js';
import { parseDurationOption, UsageError, validateLimitOption } from '../core/usage-error.js';
import { parseDeliveryUrl } from '../output/delivery/index.js';
import type { JobScope } from './job.js';
import { resolveDirectory } from './store/project.js';

export const JOB_DEFAULTS = { timeout: '24h', grace: '5s', maxLog: '32MB', wait: '25s', maxOutput: '4KB' } as const;

/** Bytes, or text such as `512KB` or `32MB`, in units of 1024. */
export type Size = number | string;

export interface StartJobOptions extends JobScope {
  name: string;
  /** The program and its arguments. No shell reads them: for one, pass `['sh', '-c', script]`. */
  command: readonly string[];
  /** Added to this process's environment. Never stored. */
  env?: NodeJS.ProcessEnv | undefined;
  /** Terminates the process tree with status `timed-out`. Default 24h. */
  timeout?: Duration | undefined;
  /** From TERM to KILL. Default 5s. */
  grace?: Duration | undefined;
  /** The maximum log size. Beyond it, only the start and the end of the output are kept. Default 32MB. */
  maxLog?: Size | undefined;
  /** An agent run is `stopped` when it reaches either limit. */
  maxTokens?: number | undefined;
  maxCost?: number | undefined;
  /** Gets the result as JSON. HTTPS, or HTTP to loopback. */
  callback?: string | undefined;
}

/** Validated options, in milliseconds and bytes. */
export interface JobSettings {
  argv: string[];
  cwd: string;
  timeoutMs: number;
  graceMs: number;
  maxLogBytes: number;
  maxTokens: number | undefined;
  maxCost: number | undefined;
  callback: string | undefined;
}

export function resolveJobSettings(options: StartJobOptions): JobSettings {
  const { command, callback } = options;
  if (
    !Array.isArray(command) ||
    !command[0] ||
    command.some((word) => typeof word !== 'string' || word.includes('\0'))
  ) {
    throw new UsageError('a job needs a command as a list of words, as in `stuckwatch job start test -- npm test`');
  }
  const cwd = resolveDirectory(options.cwd);
  if (command.length === 1 && /\s/.test(command[0]) && !existsSync(resolve(cwd, command[0]))) {
    throw new UsageError("no shell reads a job's command: give it as separate words, or as `sh -c '…'`");
  }
  const timeoutMs = parseDurationOption('--timeout', options.timeout ?? JOB_DEFAULTS.timeout);
  if (timeoutMs === 0) throw new UsageError(`--timeout must be more than 0, got ${options.timeout}`);
  return {
    argv: [...command],
    cwd,
    timeoutMs,
    graceMs: parseDurationOption('--grace', options.grace ?? JOB_DEFAULTS.grace),
    maxLogBytes: parseSizeOption('--max-log', options.maxLog ?? JOB_DEFAULTS.maxLog, '1KB', '256MB'),
    maxTokens: validateLimitOption('--max-tokens', options.maxTokens),
    maxCost: validateLimitOption('--max-cost', options.maxCost),
    callback: callback === undefined ? undefined : parseDeliveryUrl(callback).href,
  };
}

export function parseSizeOption(name: string, value: Size, min: Size, max: Size): number {
  const bytes = parseSize(value);
  if (bytes >= parseSize(min) && bytes <= parseSize(max)) return bytes;
  throw new UsageError(`${name}: "${value}" is not a size from ${min} to ${max}`);
}

function parseSize(value: Size): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)(?:([kmg])i?)?b?$/i.exec(String(value)) ?? [];
  return Math.floor(Number(amount) * 1024 ** ['', 'k', 'm', 'g'].indexOf(unit.toLowerCase()));
}
