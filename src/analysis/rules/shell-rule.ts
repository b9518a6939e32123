import type { AgentShell } from '../../core/agent-shell.js';
import type { Severity, ShellRuleId } from '../../core/findings.js';
import type { Edit, SourceRange } from '../shell/syntax/source.js';
import type { Step } from '../shell/syntax/steps.js';

export interface RuleViolation {
  range: SourceRange;
  message: string;
  fix: string;
  /** Edits that remove the hazard, if an automatic fix exists. */
  edits?: Edit[] | undefined;
}

interface ShellContext {
  command: string;
  /** Every step of the command, in order. */
  steps: Step[];
  /** True if the agent's tool runs the command as a background task. */
  background: boolean;
  /** If set, a rule reports only what hangs under these conditions. Otherwise it reports every risk. */
  shell: AgentShell | undefined;
}

/** Checks one shell command. Has no side effects. */
export interface ShellRule {
  id: ShellRuleId;
  severity: Severity;
  check(context: ShellContext): RuleViolation[];
}
