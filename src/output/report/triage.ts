// Selects and orders the findings of one session for all report formats.
import { type Finding, SHELL_RULE_IDS } from '../../core/findings.js';
import type { SessionReport, TaskReport } from '../../core/report.js';
import { addLosses } from './losses.js';
import { describeAmounts, joinNonEmpty } from './phrases.js';

/** Findings of one rule that are summarised together. */
export interface FindingGroup {
  first: Finding;
  findings: Finding[];
}

export interface SessionTriage {
  /** Unresolved findings other than hazards, errors first. */
  causes: Finding[];
  /** Resolved findings and hazards in commands, grouped by rule. */
  secondaryGroups: FindingGroup[];
  /** Unfinished tasks that no finding in `causes` refers to. */
  unfinishedTasks: TaskReport[];
}

export function triageSession(session: SessionReport): SessionTriage {
  const causes: Finding[] = [];
  const secondaryGroups = new Map<string, FindingGroup>();
  for (const finding of session.findings) {
    if (!finding.resolved && !isHazard(finding)) {
      causes.push(finding);
      continue;
    }
    const key = `${finding.rule} ${isResolvedSessionFinding(finding)}`;
    const group = secondaryGroups.get(key) ?? { first: finding, findings: [] };
    group.findings.push(finding);
    secondaryGroups.set(key, group);
  }
  const causeTaskIds = new Set(causes.map((finding) => finding.taskId));
  return {
    causes: causes.sort((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error')),
    secondaryGroups: [...secondaryGroups.values()],
    unfinishedTasks: session.tasks.filter(({ id, status }) => /running|unknown/.test(status) && !causeTaskIds.has(id)),
  };
}

/** `×3, resolved, lines 4, 9, 12, lost 20m`: what follows the rule's name. */
export function describeFindingGroup({ first, findings }: FindingGroup): string {
  const lines = [...new Set(findings.flatMap((finding) => finding.line ?? []))];
  const lost = describeAmounts(addLosses(findings.map((finding) => finding.lost ?? {})));
  return joinNonEmpty(
    [
      findings.length > 1 && `×${findings.length}`,
      isResolvedSessionFinding(first) && 'resolved',
      lines.length &&
        `line${lines.length > 1 ? 's' : ''} ${lines.slice(0, 5).join(', ')}${lines.length > 5 ? ', …' : ''}`,
      lost && `lost ${lost}`,
    ],
    ' · ',
  );
}

export const isHazard = ({ rule }: Finding): boolean => (SHELL_RULE_IDS as readonly string[]).includes(rule);

const isResolvedSessionFinding = (finding: Finding): boolean => finding.resolved === true && !isHazard(finding);

export const findTask = (session: SessionReport, { taskId }: Finding): TaskReport | undefined =>
  session.tasks.findLast((task) => task.id === taskId);

/** Every format shows a final message up to this length untruncated. */
export const MAX_MESSAGE_LENGTH = 320;

/** Every format shows a command up to this length untruncated. */
export const MAX_SHORT_COMMAND_LENGTH = 300;

/** Returns `evidence` without what repeats the command or a short final message, which are displayed separately. */
export function getDistinctEvidence({ evidence, command }: Finding, session?: SessionReport): string[] {
  const message = session?.finalMessage?.text ?? '';
  const isShown = (quote: string | undefined): boolean =>
    !!quote && message.length <= MAX_MESSAGE_LENGTH && message.includes(quote);
  const repeatsCommand = (item: string): boolean => {
    if (!command) return false;
    // In a long command, a short excerpt shows where the problem is.
    const isExcerpt = command.length > MAX_SHORT_COMMAND_LENGTH && item.length < command.length / 2;
    return item.endsWith(command) || (command.includes(item) && !isExcerpt);
  };
  return evidence.filter((item) => !repeatsCommand(item) && !isShown(/^It said: "(.+)"$/.exec(item)?.[1]));
}
