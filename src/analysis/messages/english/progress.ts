import { lazyRegex, matchAny, regexGroup, withPrefilter } from '../pattern.js';
import type { Evidence } from './evidence.js';
import { DELEGATE, FILLER, HUMAN_RESPONSE, NUMBER, PERSON, REMOTE_WORK, SERVICE, WORK } from './vocabulary.js';

/** "The build | is still running | on the old runner". */
type ProgressStatement = {
  subject: string;
  predicate: string;
  rest: string;
  hasVerb: boolean;
  /** The predicate is a table cell or a note in brackets. */
  isLabel: boolean;
};

const BUSY = regexGroup`running|in[ -]progress|in[ -]flight|under ?way|ongoing|executing|compiling|building|installing|
  downloading|uploading|deploying|training|rendering|processing|churning|grinding|finishing(?: up)?|wrapping up|busy|
  provisioning|booting|rebuilding|encoding|generating|publishing|coming up|
  starting up|being (?:processed|run|built|generated|reviewed|captured|written|checked|translated|converted|tested|verified)`;
/** Means "in progress" only if the subject is known work: "the agent is working", but not "the fix is working". */
const OUTSTANDING = regexGroup`pending|outstanding|queued|going|working|out|active|alive|at it|on it|at work|
  with(?= (?:the|an?|its|their) (?:\S+ )?(?:(?:sub-?)?agent|implementer|reviewer))|to come|to report`;

const IS_BUSY = matchAny(
  lazyRegex`\b(?:re-?)?${BUSY}(?![\w-])`,
  withPrefilter(
    lazyRegex` ${OUTSTANDING}\b`,
    lazyRegex`(?<=\b(?:is|are|remains|remain|been|still) ${FILLER})${OUTSTANDING}(?![\w-]| (?:as|correctly|fine|again|
      of|to)\b)`,
  ),
  /\b(?:pending|outstanding)(?=\W*$| - |:|,)/,
  withPrefilter(
    / not |yet to|^not/,
    lazyRegex`\b(?:has|have) (?:not |not yet |not actually |yet to )(?:finish|complet|return|report|come back|land|exit|answer|repl|respond|
      check in)|\b(?:is|are) not (?:back|finished|done yet|in yet)\b|^not (?:done|finished|back) yet`,
  ),
);
/** Ends the text before a participle, and belongs to its predicate. */
const AUXILIARY = lazyRegex`\b(?:(?:is|are|am|remains|remain|has been|have been) ${FILLER}|still |now |currently )$`;
const DELEGATE_IS_BUSY = lazyRegex`\b(?:is|are) (?:now |still |currently |all |both )*(?!missing|\w*thing|asking|saying|
  suggesting|calling|using|failing|returning|getting)[\w-]{3,}ing\b`;

const SUBJECT_START =
  new RegExp(regexGroup`, (?!which|\d)(?:and |but |so )?| but |(?<!\d) and (?=the |\d|two |three |one )|\(|
  (?<!\d): (?=the )`);
/** Ignored before a finite verb: "the tests for the parser are running", but not "a script for running". */
const SUBJECT_MODIFIER = /(?<=\w) (?:for|from)\b|^that\b|\bthat i \w+/g;
const EXPLANATION = /\bbecause\b|^ (?:in|inside) (?:a |docker|container)/;
/** Before the predicate: marks it as negated, past, hypothetical, or a description of a program. */
const NON_FACTUAL_PREFIX = lazyRegex`\b(?:0|no|not|any|nothing|none|never|neither|without|was|were|had|been|if|whether|when|
  whenever|unless|until|because|since|meaning|sure|ensures?|verify|check that|detects?|shows?|showed|means|keeps?|kept|left|leave|
  stop|stopped|avoids?|prevents?|would|could|can|may|might|will|marked|says?|as|by|for|after|before|from|about|try|
  consider|recommend|that|who)\b`;
/** After the predicate: marks it as a success report, a user's action, or a description of a program. */
const NON_WAIT_SUFFIX = lazyRegex`^:? (?:on |for )?(?:\S+ )?(?:you|your(?! request| task)|approval|review|decision|push)\b|
  ^ (?:fine|smoothly|correctly|normally|properly|nightly|daily|in production|clean|green|successfully|and passing|\S+ faster|on (?:a schedule|every)|
  in parallel, which|as(?! a back)|at http|when|after|from|at (?!the moment|this point|\d|about))\b|
  \b(?:which is why|left it|your own)\b`;
/** With no verb of its own, a participle states a fact only at the end of its phrase: "Tests running (5 min)". */
const PHRASE_END = /^(?:\W*$|[,:]| [-(]| now\b| in (?:the background|parallel)| on _code_)/;
const SERVICE_PREDICATE = /running|active|alive|working|going|background|processing|rendering/;
/** Applies only to finite work, regardless of the subject. */
const FINITE_WORK_PREDICATE = lazyRegex`progress|under ?way|not|yet|compiling|executing|re-?running|installing|loading|
  provisioning|booting|rebuilding|encoding`;
const COUNTED = lazyRegex`\b(?:${NUMBER}|both|others|rest)\b`;

const LAUNCH = regexGroup`launched|started|kicked off|spawned|dispatched|fired off|spun up|delegated|sent off|queued|
  triggered|handed(?! off in)|submitted|backgrounded|re-?armed|rerunning|retrying`;
const LAUNCHED = withPrefilter(
  lazyRegex`${LAUNCH}|requested`,
  lazyRegex`(?:^|\bi ${FILLER}|\bi have ${FILLER}|\band |[:,-] )(?:re|re-)?${LAUNCH}\b|
    (?<!getting )(?:launched|dispatched|spawned|kicked off|started|triggered|requested|submitted|queued)
    (?=\W*$|[,:]| [-(]| in the background| in parallel| and running| and working)`,
);
const INSTRUCTED = /^(?:i |i have )?(?:sent|asked|told|messaged|nudged|resumed|passed|gave|handing)\b/;
const ALREADY_COMPLETED = lazyRegex`\b(?:found|returned|reported|passed|finished|completed|came back|confirmed|failed|
  succeeded|waited|watched|killed|stopped|cancell?ed|merged|collected|green)\b`;

const RUNNING_WORK_HEADING = /^running (?:now|in parallel|in the background)(?: \(.*\))?:$/;

/** Finds work in progress without a wait verb: "Agent 2 done; two still running", "Rerun triggered". */
export function findProgressEvidence(clause: string): Evidence | undefined {
  if (RUNNING_WORK_HEADING.test(clause)) return 'status';
  return /\?\W*$/.test(clause) ? undefined : (findRunningWorkEvidence(clause) ?? findLaunchEvidence(clause));
}

function findRunningWorkEvidence(clause: string): Evidence | undefined {
  const statement = parseProgressStatement(clause);
  if (!statement) return undefined;
  const { subject, predicate, rest, hasVerb, isLabel } = statement;
  const isEmphatic = /\bstill\b|yet|flight/.test(predicate) || /\bbackground\b/.test(clause);
  if (!isEmphatic && (EXPLANATION.test(rest) || !(hasVerb || PHRASE_END.test(rest)))) return undefined;
  if (!isFactAboutWork(statement)) return undefined;

  const topic = /\w/.test(subject) && subject !== 'i ' ? subject : rest;
  if (SERVICE_PREDICATE.test(predicate) && isService(clause, topic)) return undefined;
  if (DELEGATE.test(topic)) return isEmphatic ? 'status' : 'running';
  // CI often continues after a finished job. "In the background" implies that the agent is following it.
  if (REMOTE_WORK.test(topic)) return /\bbackground\b/.test(rest) ? 'running' : 'hint';
  if (WORK.test(topic) || COUNTED.test(topic)) return isEmphatic ? 'running' : 'hint';
  const isWork = FINITE_WORK_PREDICATE.test(predicate) && (hasVerb || !predicate.endsWith('ing'));
  return isEmphatic || isWork || isLabel ? 'hint' : undefined;
}

function parseProgressStatement(clause: string): ProgressStatement | undefined {
  const match = IS_BUSY.exec(clause) ?? (DELEGATE.test(clause) ? DELEGATE_IS_BUSY.exec(clause) : null);
  if (!match) return undefined;
  const start = AUXILIARY.exec(clause.slice(0, match.index))?.index ?? match.index;
  const end = match.index + match[0].length;
  const [before, predicate] = [clause.slice(0, start), clause.slice(start, end)];
  return {
    subject: before.split(SUBJECT_START).at(-1) ?? '',
    predicate,
    rest: clause.slice(end),
    hasVerb: /^(?:is|are|am|remain|ha|cont|carr)/.test(predicate),
    isLabel: /(?: - |\()$/.test(before),
  };
}

/** A server is named, and no work after it: "the server's task is running", not "the server tests are running". */
function isService(clause: string, subject: string): boolean {
  const afterServer = subject.replace(/.*\bserver_?(?: task| command| process)?/, '');
  return SERVICE.test(clause) && !WORK.test(afterServer) && !DELEGATE.test(afterServer);
}

function isFactAboutWork({ subject, rest, hasVerb }: ProgressStatement): boolean {
  const head = (hasVerb ? subject.replace(SUBJECT_MODIFIER, '') : subject).split(/ - |: /).at(-1) ?? '';
  if (NON_FACTUAL_PREFIX.test(head) || /. while\b/.test(subject) || NON_WAIT_SUFFIX.test(rest)) return false;
  return !PERSON.test(subject) && (!HUMAN_RESPONSE.test(subject) || WORK.test(subject) || DELEGATE.test(subject));
}

function findLaunchEvidence(clause: string): Evidence | undefined {
  if (INSTRUCTED.test(clause) && DELEGATE.test(clause) && !/\b(?:lead|and it|found|confirmed)\b/.test(clause))
    return 'hint';
  if (!LAUNCHED.test(clause) || ALREADY_COMPLETED.test(clause)) return undefined;
  if (DELEGATE.test(clause)) return 'hint';
  if (SERVICE.test(clause)) return undefined;
  return WORK.test(clause) || REMOTE_WORK.test(clause) ? 'hint' : 'sign';
}
