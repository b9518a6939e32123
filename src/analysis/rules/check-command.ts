import type { AgentShell } from '../../core/agent-shell.js';
import type { Hazard, RuleId } from '../../core/findings.js';
import { parseCommand } from '../shell/parse-command.js';
import { applyEdits, toOutermostRange } from '../shell/syntax/source.js';
import { endlessCommandRule } from './endless-command.js';
import { interactivePromptRule } from './interactive-prompt.js';
import { pipeHolderRule } from './pipe-holder.js';
import { selfMatchingWaitRule } from './self-matching-wait.js';
import type { RuleViolation, ShellRule } from './shell-rule.js';
import { unboundedLoopRule } from './unbounded-loop.js';
import { wrapperKillRule } from './wrapper-kill.js';

export interface CheckOptions {
  disable?: readonly RuleId[] | undefined;
  /** True if the agent's tool runs the command as a background task, where a server or a follower does not block. */
  background?: boolean | undefined;
}

type AnalysisOptions = CheckOptions & { shell?: AgentShell };

export interface CommandAnalysis {
  hazards: Hazard[];
  /** Why the command could not be analysed. If set, an empty `hazards` does not mean that the command is safe. */
  unknown?: string;
}

const RULES = [
  unboundedLoopRule,
  selfMatchingWaitRule,
  endlessCommandRule,
  pipeHolderRule,
  wrapperKillRule,
  interactivePromptRule,
];
const MAX_HAZARDS = 100;

/** The hazards in one shell command, in order of position. None for a command that cannot be analysed. */
export function checkCommand(command: string, options: CheckOptions = {}): Hazard[] {
  return analyzeCommand(command, options).hazards;
}

/** Like `checkCommand`, but distinguishes "no hazards" from "not analysable". */
export function analyzeCommand(command: string, options: CheckOptions = {}): CommandAnalysis {
  if (typeof command !== 'string') throw new TypeError(`command must be a string, got ${typeof command}`);
  return findHazards(command, options);
}

/** As `checkCommand`, but returns only the hazards that hang in `options.shell`. */
export const findHangs = (command: string, options: CheckOptions & { shell: AgentShell }): Hazard[] =>
  findHazards(command, options).hazards;

function findHazards(command: string, options: AnalysisOptions): CommandAnalysis {
  const violations = findViolations(command, options);
  if (typeof violations === 'string') return { hazards: [], unknown: `The command ${violations}` };
  const replacement = buildReplacement(command, violations, options);
  const hazards = violations.map(({ rule, range, message, fix }): Hazard => {
    const { start, end } = toOutermostRange(range);
    const lines = command.slice(0, start).split('\n');
    const position = { line: lines.length, column: (lines.at(-1) as string).length + 1, start, end };
    const hazard = {
      rule: rule.id,
      severity: rule.severity,
      message,
      ...position,
      evidence: command.slice(start, end),
      fix,
    };
    return replacement === undefined ? hazard : { ...hazard, replacement };
  });
  // A function that is called twice yields duplicate hazards.
  const distinctHazards = new Map(hazards.map((hazard) => [`${hazard.rule} ${hazard.start}`, hazard]));
  return { hazards: [...distinctHazards.values()].sort((a, b) => a.start - b.start) };
}

/** Returns the violations, or the reason why `command` cannot be analysed. */
function findViolations(
  command: string,
  { disable = [], background = false, shell }: AnalysisOptions,
): (RuleViolation & { rule: ShellRule })[] | string {
  const parsed = parseCommand(command);
  if (parsed.kind === 'unknown') return parsed.reason;
  return RULES.filter((rule) => !disable.includes(rule.id)).flatMap((rule) =>
    rule
      .check({ command, steps: parsed.steps, background, shell })
      .slice(0, MAX_HAZARDS)
      .map((violation) => ({ ...violation, rule })),
  );
}

/** Applies the edits of all `violations`. Returns the result only if it has no violations itself. */
function buildReplacement(command: string, violations: RuleViolation[], options: AnalysisOptions): string | undefined {
  const edits = violations.flatMap((violation) => violation.edits ?? []);
  const rewritten = edits.length > 0 ? applyEdits(command, edits) : undefined;
  return rewritten !== undefined && findViolations(rewritten, options).length === 0 ? rewritten : undefined;
}
