import * as z from 'zod/mini';
import { VERDICTS } from '../../core/report.js';

export const STATE_VERSION = 1;

const count = z.int().check(z.nonnegative());
const time = z.iso.datetime();
const sha256 = z.string().check(z.regex(/^[0-9a-f]{64}$/));
const pid = z.int().check(z.positive());
const identity = z.object({ pid, startTime: z.number() });

const commonFields = {
  version: z.literal(STATE_VERSION),
  id: z.string(),
  name: z.string(),
  project: z.string(),
  /** Masked. The real argv goes to the runner through a pipe; only its hash is stored, for comparing commands. */
  command: z.string(),
  commandSha256: sha256,
  cwd: z.string(),
  startedAt: time,
  timeoutMs: z.number(),
  graceMs: z.number(),
  runner: identity,
  /** Saved before the command starts, to prove ownership of processes that outlive the runner. */
  markers: z.optional(z.object({ runId: z.string(), jobId: z.string() })),
  root: z.optional(identity),
  progress: z.optional(z.object({ done: count, total: count })),
  agent: z.optional(
    z.object({
      name: z.nullable(z.string()),
      verdict: z.enum(VERDICTS),
      reason: z.string(),
      model: z.optional(z.string()),
      tokens: z.number(),
      costUsd: z.optional(z.number()),
      estimated: z.optional(z.boolean()),
    }),
  ),
  callback: z.optional(
    z.object({
      origin: z.string(),
      status: z.enum(['pending', 'delivered', 'failed']),
      attempts: z.optional(count),
      error: z.optional(z.string()),
    }),
  ),
};

const endedFields = {
  ...commonFields,
  endedAt: time,
  reason: z.optional(z.string()),
  stopped: z.array(pid),
  survivors: z.array(identity),
  log: z.object({
    bytes: count,
    sha256: z.optional(sha256),
    keptBytes: count,
    keptSha256: sha256,
    error: z.optional(z.string()),
  }),
};

/** `lost` is never stored: it is a `running` state whose runner is gone. */
export const stateSchema = z.discriminatedUnion('status', [
  z.object({ ...commonFields, status: z.literal('running') }),
  z.object({ ...endedFields, status: z.literal('completed'), exitCode: z.literal(0) }),
  z.object({
    ...endedFields,
    status: z.literal('failed'),
    exitCode: z.nullable(z.int()),
    signal: z.nullable(z.string()),
  }),
  z.object({ ...endedFields, status: z.enum(['timed-out', 'stopped']) }),
]);

export type JobState = z.infer<typeof stateSchema>;
export type RunningState = Extract<JobState, { status: 'running' }>;

export type Outcome = { reason?: string } & (
  | { status: 'completed'; exitCode: 0 }
  | { status: 'failed'; exitCode: number | null; signal: string | null }
  | { status: 'timed-out' | 'stopped' }
);
