import { lazyRegex, matchAny, regexGroup, withPrefilter } from '../pattern.js';
import type { Evidence } from './evidence.js';
import { CLAUSE_START, FILLER, OFFER, REPORTED_SPEECH } from './vocabulary.js';
import { classifyWaitObject } from './wait-object.js';

const WAIT_VERB = matchAny(
  /\ba?wait(?:ing)?(?![\w-])/,
  lazyRegex`\b(?:stand(?:ing)? by|on standby|(?:sit|hang|sitting|hanging) tight|(?:blocked|parked|idle) on|
    (?:hold|holding|pausing)(?= for )|(?:holding|idling)(?=\W*$))\b`,
  withPrefilter(
    /until|till|while|pending/,
    lazyRegex`\b(?:hold|holding|pause|pausing|paused|idle|idling|sleep|sleeping|yield|yielding|parked|parking|stop|
      stopping|ending (?:my|the|this) turn)\b.{0,50}? (?:until|till|while|pending)\b`,
  ),
  withPrefilter(/let/, /\blet(?:ting)?(?= (?!me |you )(?:\S+ ){1,4}(?:finish|complete|run|work)\b)/),
);
const WATCH_VERB =
  /\b(?:(?:monitor|watch|poll)(?:ing)?|track(?:ing)?(?= it| the)|listening(?= for)|keep(?:ing)? an eye on)(?![\w-])/;

// These match the end of the text before the verb, and identify its subject.
const CONTINUATION = regexGroup`${FILLER}(?:keep |continue |continue to |continuing to |back to |be |stay )?$`;
const I_AM = lazyRegex`\b(?:i am|we are|and am) ${CONTINUATION}`;
const I_WILL = lazyRegex`\b(?:(?:i|we) ${FILLER}(?:will|need to|have to|must|am going to|can only)|
  i will (?:need|have) to|let me|let's|i will .* and|i .* and will|i would rather|while (?:i|we)|now (?:i|we)|
  nothing .*(?:but|except)|left is to) ${CONTINUATION}`;
const SUBJECTLESS_PRESENT = lazyRegex`(${CLAUSE_START}| and (?=now |still )|^(?:done|finished|pushed|launched|
  started) .* and )${CONTINUATION}`;
const SUBJECTLESS_FUTURE = lazyRegex`(${CLAUSE_START})${FILLER}(?:will|going to|need to|continuing to|time to) ${CONTINUATION}`;

const TRAILING_OFFER = /\?\W*$|if you (?:would )?(?:like|want|prefer)\W*$/;
const NEGATED = /\b(?:nothing|anything|no \S+)(?: else| that)? $/;
/** A verb after the gerund makes the gerund a subject: "Waiting for the lock takes a second". */
const VERB_AFTER_GERUND = lazyRegex` (?:is|are|was|were|would|can|could|has|had|does|did|takes|took|needs|requires|
  makes|made|caused|causes|fixes|fixed|means|avoids|adds|uses|works|happens|times|blocks|now|no longer|seems|costs|
  removes|prevents|solved|helps|helped|replaced) \w`;
const END_OF_OBJECT = /[,:(]| - | (?:that|which|who|while|until|before|so|since|because|as|and|i|it|when|once|to) /;
/** Before ", waiting for": the participle belongs to this subject, not to the agent. */
const OTHER_SUBJECT_VERB = lazyRegex`\b(?:was|were|hung|hangs?|sat|sits?|sitting|blocks?|blocked|stuck|stays?|stalled|stalls|
  loops?|retries|polls|spins|deadlock\w*|froze|kept|would|now \w+s|listening|server|draft|open|ready|cause|bug|
  problem|issue|before|state|labell?ed)\b`;
const NO_OBJECT = /^(?: (?:now|here|quietly|patiently|still|a bit|longer|it out))*\W*$/;
const AWAITS_COMPLETION =
  /\bto (?:finish|complete|report|land|return|come back)\b|^ (?:for|on) (?:the )?(?:remaining|other|rest|last|final)/;

const NOTHING_TO_DO_UNTIL = withPrefilter(
  /^(?:there is |so )?no|^ending/,
  lazyRegex`^(?:there is |so )?(?:nothing(?= (?:to|for me|more|further|else|useful))|no .*action) .*?(?:until|till|
    before(?= the \S+ (?:arrive|land|finish|come)))|^ending \w+ turn.*(?=notification)`,
);

/** Finds an explicit wait: "I'll wait for the build", "Waiting on 9, 11, 17". */
export function findWaitEvidence(clause: string): Evidence | undefined {
  const idleMatch = NOTHING_TO_DO_UNTIL.exec(clause);
  if (idleMatch) return classifyWaitObject(clause.slice(idleMatch[0].length)) === 'person' ? undefined : 'follow-up';
  return (
    classifyVerb(clause, WAIT_VERB.exec(clause), 'waits') ?? classifyVerb(clause, WATCH_VERB.exec(clause), 'watches')
  );
}

function classifyVerb(clause: string, verb: RegExpExecArray | null, kind: 'waits' | 'watches'): Evidence | undefined {
  if (!verb) return undefined;
  const before = clause.slice(0, verb.index);
  const rest = clause.slice(verb.index + verb[0].length);
  const isParticiple = /^(?:\w+ing|blocked|parked|paused|idle|on)\b/.test(verb[0]);
  const firstPersonMatch =
    /\b(?:i|we|am|let|nothing|left)\b/.test(before) && (I_WILL.exec(before) ?? I_AM.exec(before));
  const subject = firstPersonMatch || (isParticiple ? SUBJECTLESS_PRESENT : SUBJECTLESS_FUTURE).exec(before);
  if (!subject || OFFER.test(before) || TRAILING_OFFER.test(rest)) return undefined;
  const prefix = before.slice(0, subject.index + (subject[1]?.length ?? 0));
  const object = classifyWaitObject(rest);
  if (object === 'person' || NEGATED.test(prefix) || REPORTED_SPEECH.test(prefix)) return undefined;

  if (firstPersonMatch) {
    if (/\b(?:once|when|after|until) you\b/.test(prefix)) return undefined;
    if (object === 'work') return kind === 'waits' ? 'wait' : 'follow-up';
    return (kind === 'waits' ? !NO_OBJECT.test(rest) : /^ (?:it|them|for)\b/.test(rest)) ? 'follow-up' : 'running';
  }
  const isIndependentClause =
    (/ - |\b(?:now|still|just|so) /.test(subject[0]) && object === 'work') || /\bbefore i\b/.test(rest);
  if (VERB_AFTER_GERUND.test(rest.split(END_OF_OBJECT, 1)[0] ?? '')) return undefined;
  if (prefix !== '' && !isIndependentClause && OTHER_SUBJECT_VERB.test(prefix)) return undefined;
  if (kind === 'waits')
    return object === 'work' || AWAITS_COMPLETION.test(rest)
      ? 'status'
      : classifyUnspecifiedWait(subject[0], verb[0], rest);
  if (/^:|\binstead\b/.test(rest)) return undefined;
  if (object === 'work') return 'running';
  return NO_OBJECT.test(rest) || /^ (?:for|every) /.test(rest) ? 'hint' : undefined;
}

/** Classifies a wait with no subject and no object known to be work: "Waiting on security", "Still waiting". */
function classifyUnspecifiedWait(prefix: string, verb: string, rest: string): Evidence | undefined {
  if (/^ (?:for|on|until) \S/.test(rest)) return /^(?:still |now |just )?$/.test(prefix) ? 'follow-up' : 'running';
  if (NO_OBJECT.test(rest)) return /\b(?:still|back to|continuing)\b/.test(prefix) ? 'running' : 'hint';
  return /^[,:]|^ (?:-|for|on|to|\d|the|another)/.test(rest) || /await|until|till/.test(verb) ? 'hint' : undefined;
}
