import type { Finding } from '../../core/findings.js';
import type { Limits } from '../../core/limits.js';
import { findAbandonment } from '../session/abandonment.js';
import { type Denial, findBlockingDenials } from '../session/denials.js';
import { getMessageEnding } from '../session/final-message.js';
import type { Session } from '../session/state.js';
import { getTaskRole } from '../session/task-role.js';
import { type FinalTurnEnd, getFinalTurnEnd } from '../session/turns.js';
import { getLoggedCalls, hasContinuedWork } from '../session/work-log.js';
import { canStillResume } from './can-resume.js';
import { DEBOUNCE_MS, getSilenceMs, type SessionRule, toFindingLocation } from './session-rule.js';

const MAX_LISTED_COMMAND_COUNT = 5;
/** After work, a message of this length reports that work, and a question in it concerns a next step. */
const MIN_REPORT_LENGTH = 1000;

type Description = Pick<Finding, 'message' | 'evidence' | 'fix'>;

export const needsInputRule: SessionRule = {
  id: 'needs-input',
  check(session, limits): Finding[] {
    const ending = session.hasExternalInput ? undefined : getFinalTurnEnd(session);
    if (!ending) return [];
    const denials = findBlockingDenials(session, ending);
    const description = denials.length > 0 ? describeDenials(denials) : describeQuestion(session, ending);
    if (!description || (canStillResume(session, ending.turn) && !isIdle(session, ending, limits))) return [];
    return [
      {
        key: `needs-input:${ending.turn.line ?? ''}:${ending.turn.at ?? ''}`,
        rule: 'needs-input',
        severity: 'error',
        ...description,
        ...toFindingLocation({ line: ending.turn.textLine, at: ending.end.at }),
      },
    ];
  },
};

/** True if the agent has not exited, but only servers or a slow shutdown keep it alive. */
function isIdle(session: Session, { passive }: FinalTurnEnd, { stallMs }: Limits): boolean {
  const { phase, liveTasks, resumePending } = session;
  if (passive || resumePending) return false;
  if (phase === 'live' && getSilenceMs(session) < (liveTasks.size > 0 ? DEBOUNCE_MS : stallMs)) return false;
  return liveTasks.values().every((task) => getTaskRole(session, task) === 'server');
}

function describeDenials(denials: Denial[]): Description {
  const tools = [...new Set(denials.map(({ tool }) => tool))];
  const commands = new Set(denials.flatMap((denial) => (denial.type === 'call' && denial.command) || []));
  return {
    message: `The agent could not go on, because permission to use ${tools.join(', ')} was denied.`,
    evidence: [...commands].slice(-MAX_LISTED_COMMAND_COUNT).map((command) => `Denied: ${command}`),
    fix: "Allow what the job needs in the agent's options or settings, and run it again.",
  };
}

function describeQuestion(session: Session, ending: FinalTurnEnd): Description | undefined {
  const message = getMessageEnding(ending.turn);
  if (message.kind !== 'needs-input' || isConversation(session) || findAbandonment(session, ending)) return undefined;
  const isReportOfWork =
    (ending.turn.text ?? '').length >= MIN_REPORT_LENGTH && hasContinuedWork(getLoggedCalls(session));
  if (isReportOfWork) return undefined;
  return {
    message: 'The agent asked for input instead of doing the work, and a headless run has nobody to answer.',
    evidence: [`It said: "${message.sentence}"`],
    fix: 'Put the answer in the prompt, or tell the agent to decide by itself, and run it again.',
  };
}

/** True if a prompt followed an earlier answer, which shows that a host relays the turns to someone who can reply. */
const isConversation = ({ ownsAgent, turns }: Session): boolean =>
  !ownsAgent && turns.slice(0, -1).some(({ end }) => end && !end.error && end.liveTasks.length === 0);
