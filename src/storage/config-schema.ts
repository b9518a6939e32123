// No setting may name a URL, an output path or a command: an agent or a cloned repository can write this file.
import * as z from 'zod/mini';
import { MODES } from '../core/actions.js';
import { RULE_IDS } from '../core/findings.js';

const DURATION_PATTERN = /^(?:0|(?:\d+(?:\.\d+)?(?:ms|s|m|h|d))+)$/;
const DURATION_ERROR = 'must be a duration such as "90s", "10m" or "1h30m"';

const duration = z.string(DURATION_ERROR).check(z.regex(DURATION_PATTERN, DURATION_ERROR));
const boolean = z.boolean('must be true or false');
const positiveNumber = z.number('must be a number > 0').check(z.positive('must be a number > 0'));

function createIntegerSchema(min: number): z.ZodMiniNumber {
  const error = `must be an integer >= ${min}`;
  return z.int(error).check(z.minimum(min, error));
}

const defineSetting = <T extends z.ZodMiniType>(schema: T, description: string): z.ZodMiniOptional<T> =>
  z.optional(schema).check(z.describe(description));

export const configSchema = z.strictObject(
  {
    $schema: z.optional(z.string('must be a string')),
    rules: defineSetting(
      z.partialRecord(z.enum(RULE_IDS), z.enum(['on', 'off'], 'must be "on" or "off"'), {
        error: ({ code }) =>
          code === 'invalid_type' ? 'must be an object' : 'has an unknown rule id; `stuckwatch explain` lists them',
      }),
      'Rules to disable, by id.',
    ),
    maxWait: defineSetting(duration, 'run, watch: how long an unbounded wait may block the agent.'),
    maxWork: defineSetting(duration, 'run, watch: how long running work may postpone a deadline.'),
    stallTimeout: defineSetting(duration, 'run, watch: how long the agent may be inactive.'),
    maxRepeats: defineSetting(createIntegerSchema(1), 'run, watch, scan: maximum consecutive repeats with no pause.'),
    grace: defineSetting(duration, 'run, watch: delay between SIGTERM and SIGKILL.'),
    keep: defineSetting(
      z.array(z.string('must be a string'), 'must be an array of regular expressions'),
      'run, watch: regular expressions for command lines to spare. Requires --config.',
    ),
    onStuck: defineSetting(z.enum(MODES, `must be one of ${MODES.join(', ')}`), 'run: the action for a stuck run.'),
    timeout: defineSetting(duration, 'run: time limit.'),
    maxCost: defineSetting(positiveNumber, 'run: cost limit in US dollars.'),
    maxTokens: defineSetting(positiveNumber, 'run: token limit, including cached tokens.'),
    maxRestarts: defineSetting(createIntegerSchema(0), 'run: maximum task stops and resumes per session.'),
    waitForQuota: defineSetting(duration, 'run, in restart mode: maximum wait for a quota reset.'),
    guard: defineSetting(boolean, 'run: enable the hooks and prompt rules.'),
    kill: defineSetting(boolean, 'watch: stop stuck tasks. Requires --config.'),
    maxKills: defineSetting(createIntegerSchema(0), 'watch: maximum task stops per session.'),
  },
  'must be a JSON object',
);

export type ConfigSettings = Omit<z.infer<typeof configSchema>, '$schema' | 'rules'>;
