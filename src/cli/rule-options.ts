import { DEFAULT_DEADLINES } from '../core/limits.js';
import { CONFIG_FILE } from '../storage/find-config.js';

/** yargs parses a repeated option as an array. Single-valued options use the last element. */
export const getLastValue = <T>(value: T | T[]): T => (Array.isArray(value) ? (value[value.length - 1] as T) : value);

export const textOption = { type: 'string', requiresArg: true, coerce: getLastValue<string> } as const;
export const numberOption = { type: 'number', requiresArg: true, coerce: getLastValue<number> } as const;
export const listOption = {
  type: 'string',
  requiresArg: true,
  coerce: (value: string | string[]): string[] => [value].flat(),
} as const;

export const RULE_OPTIONS = {
  disable: { ...listOption, describe: 'Disable a rule; repeat the option or separate ids with commas' },
  config: { ...textOption, describe: `Config file; by default the nearest ${CONFIG_FILE}` },
} as const;

// Options that the config file can set have no yargs `default`, which would be indistinguishable from a flag.
export const REPEAT_OPTIONS = {
  'max-repeats': {
    ...numberOption,
    defaultDescription: `${DEFAULT_DEADLINES.maxRepeats}`,
    describe: 'Maximum consecutive repeats of a call or turn with no pause',
  },
} as const;

export const DEADLINE_OPTIONS = {
  'max-wait': {
    ...textOption,
    defaultDescription: DEFAULT_DEADLINES.maxWait,
    describe: 'How long an unbounded wait may block the agent',
  },
  'max-work': {
    ...textOption,
    defaultDescription: DEFAULT_DEADLINES.maxWork,
    describe: 'How long running work may postpone a deadline',
  },
  'stall-timeout': {
    ...textOption,
    defaultDescription: DEFAULT_DEADLINES.stallTimeout,
    describe: 'How long the agent may be inactive',
  },
  ...REPEAT_OPTIONS,
} as const;
