import type { CallStarted, EventStamp } from '../core/events.js';
import type { Finding, Hazard, RuleId } from '../core/findings.js';
import { checkCommandCached } from './rules/hazard-cache.js';
import { toIsoTime } from './rules/session-rule.js';
import { findToolHazards, getRulesBoundedByTool } from './rules/tool-hazards.js';
import { matchesHazardPrefilter } from './session/operations.js';
import type { Call, Session } from './session/state.js';

/** The shell rules' findings for `call`, except for hazards that its tool already prevents. */
export function getHazardFindings(
  session: Session,
  call: Call,
  stamp: EventStamp,
  disable: readonly RuleId[],
): Finding[] {
  const { command, event } = call;
  if (command === undefined || event.observed || !matchesHazardPrefilter(call)) return [];
  return findHazards(session, command, event, disable).map(({ rule, message, evidence, fix, replacement }) => ({
    key: `${rule}:${event.callId}`,
    rule,
    // A hazard is only a risk. The session rules report whether it affected this run.
    severity: 'warning',
    message,
    evidence: evidence === command ? [] : [evidence],
    fix,
    replacement,
    command,
    callId: event.callId,
    line: stamp.line,
    at: toIsoTime(stamp.at),
  }));
}

/** Around a supervised agent, a hazard that its shell tool prevents gets no warning, as in the hook. A saved log gets every hazard. */
function findHazards(
  { agent, ownsAgent, version }: Session,
  command: string,
  { background, selfLimiting, timeoutMs }: CallStarted,
  disable: readonly RuleId[],
): readonly Hazard[] {
  const call = { command, background, selfLimiting, hasTimeout: timeoutMs !== undefined };
  const tool = ownsAgent ? agent.hookAdapter : undefined;
  if (!tool) return checkCommandCached(command, { background, disable: [...disable, ...getRulesBoundedByTool(call)] });
  const shell = tool.describeShell?.(command, {}, version) ?? { variables: {} };
  call.selfLimiting ||= background && call.hasTimeout && shell.enforcesBackgroundTimeout;
  return findToolHazards(call, tool, { disable, shell });
}
