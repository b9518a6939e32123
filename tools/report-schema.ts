// The source of docs/report.schema.json. Nothing on the start-up path may import this.
import * as z from 'zod/mini';
import { ACTION_TYPES } from '../src/core/actions.js';
import { RULE_IDS, SEVERITIES } from '../src/core/findings.js';
import { type Report, VERDICTS } from '../src/core/report.js';

const addDescription = <T extends z.ZodMiniType>(description: string, schema: T): T =>
  schema.check(z.describe(description));
const optional = z.optional;
const text = z.string();
const count = z.int().check(z.nonnegative());
const amount = z.number().check(z.nonnegative());
const time = z.iso.datetime();
const line = optional(addDescription('A line of the log, from 1.', z.int().check(z.positive())));
const callId = optional(
  addDescription('A tool call in the foreground, where that is the subject instead of a task.', text),
);
const period = { startedAt: optional(time), endedAt: optional(time) };

const loss = addDescription(
  'Time and money spent on a wait that led nowhere. A figure is absent when the log does not show it.',
  z.object({ ms: optional(amount), tokens: optional(amount), costUsd: optional(amount) }),
);

const task = z.object({
  id: text,
  kind: z.enum(['shell', 'agent', 'monitor', 'wakeup', 'other']),
  status: addDescription(
    '`killed`: by the CLI. `stopped`: by the model or stuckwatch. `ended`: gone, somehow. `unknown`: the format cannot show an end.',
    z.enum(['running', 'unknown', 'completed', 'failed', 'stopped', 'killed', 'ended']),
  ),
  bound: addDescription(
    '`none`: an unbounded loop or an endless command. `work`: presumed to end by itself.',
    z.enum(['none', 'deadline', 'work']),
  ),
  command: optional(text),
  description: optional(text),
  line,
  ...period,
});

const turn = z.object({ line, ...period, ending: z.enum(['open', 'finished', 'waiting', 'failed', 'interrupted']) });

const finding = z.object({
  key: addDescription('Stable within a session.', text),
  rule: z.enum(RULE_IDS),
  severity: z.enum(SEVERITIES),
  message: text,
  evidence: z.array(text),
  fix: text,
  replacement: optional(addDescription('A command to run in place of `command`.', text)),
  line,
  at: optional(time),
  taskId: optional(text),
  callId,
  command: optional(text),
  pid: optional(count),
  pids: optional(
    addDescription('If several orphans have one cause: all of them, beginning with `pid`.', z.array(count)),
  ),
  ports: optional(z.array(count)),
  lost: optional(loss),
  resolved: optional(addDescription('It was true once: the wait was woken, or stuckwatch freed it.', z.boolean())),
});

const action = z.object({
  type: z.enum(ACTION_TYPES),
  at: time,
  message: text,
  rule: optional(z.enum(RULE_IDS)),
  taskId: optional(text),
  callId,
  stopped: optional(addDescription('Processes that were signalled and seen to be gone.', z.array(count))),
  survivors: optional(addDescription('Processes that could not be ended.', z.array(count))),
});

const session = z.object({
  file: text,
  sessionId: z.nullable(text),
  agent: z.nullable(text),
  verdict: z.enum(VERDICTS),
  reason: addDescription("The verdict's reason, in one sentence.", text),
  agentVersion: optional(text),
  model: optional(text),
  ...period,
  finalMessage: optional(
    z.object({ text, passive: addDescription('It says that the agent waits.', z.boolean()), line }),
  ),
  error: optional(z.object({ kind: z.enum(['quota', 'auth', 'api', 'limit', 'other']), message: text })),
  turns: z.array(turn),
  tasks: addDescription('Background tasks only.', z.array(task)),
  findings: z.array(finding),
  actions: addDescription('What stuckwatch did to the run.', z.array(action)),
  usage: addDescription(
    "The whole session's.",
    z.object({
      tokens: amount,
      costUsd: optional(amount),
      estimated: optional(addDescription('Part of the cost is from list prices.', z.literal(true))),
    }),
  ),
  lost: loss,
  deadTime: addDescription('The spans that make up `lost.ms`.', z.array(z.object({ from: time, to: time }))),
  skippedRecords: addDescription('Records of the file that were broken or too large.', count),
  notices: addDescription('Limits on what could be known, such as a cut last line.', z.array(text)),
  unreadable: optional(addDescription('The file could not be read; `reason` says why.', z.literal(true))),
  checkpoint: optional(
    addDescription(
      'Matches the log with a recorded run: a hash over its prompts, messages and calls, and the time of the last one.',
      z.object({ digest: z.string(), at: optional(z.iso.datetime()) }),
    ),
  ),
});

const run = z.object({
  exitCode: z.nullable(z.int()),
  signal: z.nullable(text),
  attempts: count,
  containment: z.enum(['subreaper', 'markers']),
  jobs: addDescription(
    'Durable jobs that the agent started and that are still going.',
    z.array(z.object({ name: text, pid: count })),
  ),
  spared: z.optional(
    addDescription(
      'Processes that the final cleanup left running, other than jobs. Absent if there are none.',
      z.array(z.object({ pid: count, command: text })),
    ),
  ),
});

const report = z.object({
  version: z.literal(1),
  sessions: z.array(session),
  run: optional(addDescription('What only `stuckwatch run` can tell.', run)),
});

/** Makes optional fields required, because assignability alone ignores a missing optional field. */
type DeepRequired<T> = T extends object ? { [Key in keyof T]-?: DeepRequired<T[Key]> } : T;
type IsEqual<A, B> = [A, B] extends [B, A] ? true : false;
type Parsed = z.infer<typeof report>;
type MatchesReport = IsEqual<Parsed, Report> | IsEqual<DeepRequired<Parsed>, DeepRequired<Report>>;

/** Does not compile unless it describes exactly the `Report` of core. */
export const reportSchema: MatchesReport extends true ? z.ZodMiniType<Report> : never = report;

/** It allows other fields, as later releases may add some without a new `version`. */
export function createReportJsonSchema(): object {
  // A `date-time` format is enough; zod would add a pattern of 300 characters to each.
  const override = ({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void => {
    if (jsonSchema.format === 'date-time') delete jsonSchema.pattern;
    if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  };
  return { title: 'stuckwatch report', ...z.toJSONSchema(reportSchema, { io: 'input', target: 'draft-7', override }) };
}
