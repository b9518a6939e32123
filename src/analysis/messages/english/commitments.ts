import { lazyRegex, matchAny, withPrefilter } from '../pattern.js';
import type { Evidence } from './evidence.js';
import { dependsOnUser, findEventPhrases, hasCommitment } from './intent.js';
import { CLAUSE_START, FILLER, OFFER, REPORTED_SPEECH } from './vocabulary.js';

const EXPECTS_NOTIFICATION = matchAny(
  withPrefilter(
    /notified|woken|pinged|alerted|invoked|called back/,
    lazyRegex`(?:\bi will|\bi should|^will|\band will) ${FILLER}(?:be|get) ${FILLER}(?:auto-)?(?:notified|woken|pinged|
      alerted|re-?invoked|called back)|\bi (?:get|am) (?:notified|woken|pinged|re-?invoked) (?:when|once|as|on)\b`,
  ),
  withPrefilter(
    /i will|i should/,
    /\bi (?:will|should) (?:(?:get|receive) .{0,30}(?:notification|ping|callback)|hear (?:back|about)|wake)/,
  ),
  withPrefilter(
    / (?:me|this session)\b/,
    lazyRegex`\b(?:will|set to|should) ${FILLER}(?:(?:notify|wake|ping|alert|re-?invoke|resume|tell|hand|come to) (?:me|
      this session)|let me know|bring me back|call me back)\b|\b(?:notifies|wakes|pings|alerts|re-?invokes) me\b`,
  ),
);

const NEAR_FUTURE = lazyRegex`\bin (?:about |around |roughly |~)?(?:\d+ ?(?:s|m|h|sec\w*|min\w*|hours?)\b|a few|a couple|a bit|
  a min|a moment|an hour|\w+ minutes)|\bat (?:about |~)?\d+:\d|shortly|\bsoon\b(?! as)|periodically`;
const WILL_RECHECK = matchAny(
  withPrefilter(
    NEAR_FUTURE,
    lazyRegex`\b(?:i|will) ${FILLER}(?:check|recheck|re-check|look|poll|retry|try again|be back|come back|resume|read|
      have (?:the |\w+ )?(?:results|numbers))\b|${CLAUSE_START}(?:checking|rechecking|polling|retrying|back|
      resuming)\b|\bnext (?:check|poll|wake|tick|update)`,
  ),
  withPrefilter(
    /wake|check-in|armed|timer/,
    lazyRegex`\b(?:scheduled|set|armed) (?:a|the|my) (?:\S+ )?(?:wake-?up|check-in)\b|
      \b(?:wake-?up|check-in|timer) (?:is )?(?:scheduled|set|armed)\b(?! to \d)|
      \b(?:monitor|watcher|waiter)s? (?:is |are )?(?:re-?)?armed\b`,
  ),
  withPrefilter(
    /giv/,
    lazyRegex`(?:^giving|am giving|will give|let's give) (?:it|them|the \S+) (?:a|another|some|more|\d+|time|
      \w+ more)\b(?! try| go| shot| name)`,
  ),
);

const SUCCESS_CONDITION = /^(?: (?!not|still)\S+){0,7}? (?:pass(?:es)?|succeeds?|green|clean|comes? back|holds)\b/;
/** A recurring or generic event, not one in this job: "after each step", "when editing", "after this". */
const HABITUAL_EVENT = lazyRegex`^ (?:every |we |this merges|the next (?:release|version|sprint)|possible|appropriate|
  necessary|relevant|this\W*$|that\W*$|th(?:is|at),|\w+ing(?! (?:has|is|finishes|ends|completes))\b|
  i (?!have|get|hear|see))|^ each (?!.*(?:lands|finishes|completes|returns|reports|arrives|comes))`;
const WILL_REPORT = lazyRegex`\bwill ${FILLER}(?:report back|let you know|keep you (?:posted|updated|informed)|
  get back to you|update you|circle back|follow up with|be back with|(?:report|share|post|relay) .{0,20}(?:results?|
  findings|what))|\bwhat(?:ever)? (?:it|they|the \S+|comes) (?:finds?|says?|returns?|reports?|raises?|back)\b|
  keep you posted|the outcome|along with the (?:rest|others)|(?:to follow|soon)\W*$`;

/** A remaining step that only a run's result completes: "Remaining: confirm that CI is green". */
const WILL_CONFIRM_RUN = lazyRegex`^(?!.*\byou).{0,20}\b(?:remain\w*|left|to do|outstanding|next|last|final)(?: \w+)?(?::| is to)
  .{0,80}\b(?:confirm|check|verify|see|make sure|wait)\b.*\b(?:green|pass(?:es)?|succeeds?|finish(?:es)?)\b`;

/**
 * Finds a commitment to continue later: "I'll be notified", "When it lands I'll merge", "Checking again in 5 minutes".
 */
export function findCommitmentEvidence(clause: string): Evidence | undefined {
  const notificationMatch = EXPECTS_NOTIFICATION.exec(clause);
  if (notificationMatch)
    return OFFER.test(clause) || REPORTED_SPEECH.test(clause.slice(0, notificationMatch.index)) ? undefined : 'wait';
  if (WILL_RECHECK.test(clause) || WILL_CONFIRM_RUN.test(clause))
    return dependsOnUser(clause) ? undefined : 'follow-up';
  if (!hasCommitment(clause)) return undefined;
  const dependsOnEvent = findEventPhrases(clause).some(({ text, isCondition }) =>
    isCondition ? SUCCESS_CONDITION.test(text) : !HABITUAL_EVENT.test(text),
  );
  return dependsOnEvent || WILL_REPORT.test(clause) ? 'follow-up' : undefined;
}
