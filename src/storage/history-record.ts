// The stored format of a run. Loads zod, so the start-up path may import only its types.
import * as z from 'zod/mini';
import { ACTION_TYPES } from '../core/actions.js';
import { RULE_IDS, SEVERITIES } from '../core/findings.js';
import { asNumber, asRecord } from '../core/json.js';
import { type SessionReport, VERDICTS } from '../core/report.js';
import { HISTORY_VERSION } from './history.js';

const text = z.string();
const number = z.number();
const time = z.iso.datetime();
const usage = z.object({ tokens: number, costUsd: z.optional(number), estimated: z.optional(z.literal(true)) });
const subject = { taskId: z.optional(text), callId: z.optional(text) };

const finding = z.looseObject({
  key: text,
  rule: z.enum(RULE_IDS),
  severity: z.enum(SEVERITIES),
  message: text,
  evidence: z.array(text),
  fix: text,
  replacement: z.optional(text),
  command: z.optional(text),
  line: z.optional(number),
  at: z.optional(time),
  ...subject,
  pid: z.optional(number),
  ports: z.optional(z.array(number)),
  lost: z.optional(z.object({ ms: z.optional(number), tokens: z.optional(number), costUsd: z.optional(number) })),
  resolved: z.optional(z.boolean()),
});

const action = z.object({
  type: z.enum(ACTION_TYPES),
  at: time,
  message: text,
  rule: z.optional(z.enum(RULE_IDS)),
  ...subject,
  stopped: z.optional(z.array(number)),
  survivors: z.optional(z.array(number)),
});

const session = z.object({
  sessionId: z.nullable(text),
  agent: z.nullable(text),
  file: text,
  verdict: z.enum(VERDICTS),
  reason: text,
  findings: z.array(finding),
  actions: z.array(action),
  usage,
  /** `SessionReport.checkpoint.digest` at `updatedAt`. */
  digest: z.optional(text),
  stoppedTaskIds: z.array(text),
});

const runRecord = z.object({
  version: z.literal(HISTORY_VERSION),
  id: text,
  status: z.enum(['running', 'ended']),
  wrapper: z.object({ pid: number, startTime: number }),
  command: text,
  cwd: text,
  mode: text,
  startedAt: time,
  updatedAt: time,
  exitCode: z.nullable(number),
  signal: z.nullable(text),
  attempts: number,
  verdict: z.enum(VERDICTS),
  usage,
  sessions: z.array(session),
  omittedSessionCount: number,
});

export type SessionRecord = Omit<z.infer<typeof session>, 'findings' | 'actions' | 'usage'> &
  Pick<SessionReport, 'findings' | 'actions' | 'usage'>;
export type RunRecord = Omit<z.infer<typeof runRecord>, 'sessions'> & { sessions: SessionRecord[] };

/** Parses the text of a history file. The message of the error that it throws can follow the file's name. */
export function parseRunRecord(json: string): RunRecord {
  const value: unknown = JSON.parse(json);
  const version = asNumber(asRecord(value).version) ?? 0;
  if (version > HISTORY_VERSION) throw new Error(`a newer stuckwatch wrote it, in format ${version}`);
  const { data, error } = runRecord.safeParse(value);
  if (error) throw new Error(`it has no valid ${error.issues[0]?.path.join('.') || 'record'}`);
  return data as RunRecord;
}
