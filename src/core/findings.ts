export const SHELL_RULE_IDS = [
  'unbounded-loop',
  'self-matching-wait',
  'endless-command',
  'pipe-holder',
  'wrapper-kill',
  'interactive-prompt',
] as const;

export const SESSION_RULE_IDS = [
  'stuck-watch',
  'abandoned-wait',
  'needs-input',
  'orphaned-task',
  'poll-spin',
  'repeated-call',
  'hopeless-wait',
  'orphaned-process',
  'stalled',
  'no-progress',
] as const;

export const RULE_IDS = [...SESSION_RULE_IDS, ...SHELL_RULE_IDS] as const;
export const SEVERITIES = ['error', 'warning'] as const;

export type ShellRuleId = (typeof SHELL_RULE_IDS)[number];
export type RuleId = (typeof RULE_IDS)[number];
export type Severity = (typeof SEVERITIES)[number];

/** A hazard in one shell command. Positions refer to the original command text. */
export interface Hazard {
  rule: ShellRuleId;
  severity: Severity;
  message: string;
  /** 1-based. */
  line: number;
  column: number;
  /** String offsets; `end` is exclusive. */
  start: number;
  end: number;
  /** The source text that matched the rule. */
  evidence: string;
  /** What to do instead, in a sentence or two. */
  fix: string;
  /** The whole command, rewritten without this hazard, where that can be done mechanically. */
  replacement?: string;
}

/** Time and cost of a wait that had no result. A member is absent if the log does not record it. */
export interface Loss {
  ms?: number;
  tokens?: number;
  costUsd?: number;
}

/** A problem detected in a session. */
export interface Finding {
  /** Stable within a session: a finding is reported once per key. */
  key: string;
  rule: RuleId;
  severity: Severity;
  message: string;
  evidence: string[];
  fix: string;
  /** A command to run in place of `command`. */
  replacement?: string;
  line?: number;
  /** ISO 8601. */
  at?: string;
  taskId?: string;
  /** The foreground tool call, if the finding is about a call instead of a task. */
  callId?: string;
  command?: string;
  pid?: number;
  /** If several orphans have one cause: all of them, beginning with `pid`. */
  pids?: number[];
  ports?: number[];
  lost?: Loss;
  /** The condition no longer holds: the wait ended, or stuckwatch stopped it. */
  resolved?: boolean;
}
