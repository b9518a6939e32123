import { lazyRegex, matchAny, regexGroup, withPrefilter } from '../pattern.js';
import { CLAUSE_START, FILLER, OFFER, REPORTED_SPEECH } from './vocabulary.js';
import { classifyWaitObject } from './wait-object.js';

const NEXT_STEP = regexGroup`report|update|continue|resume|proceed|check|recheck|merge|commit|push|pick|follow up|
  circle back|synthesi[sz]e|summari[sz]e|compile|consolidate|aggregate|collect|relay|share|post|ping|let you know|
  verify|review|finali[sz]e|wrap|write|confirm|act|respond|get back|come back|keep you|ship|decide|read|run|rerun|
  open|start|send|know`;

/** Each match ends before the verb, so that `NON_ACTION` can test the remainder. */
const WILL_ACT = matchAny(
  withPrefilter(
    /i .*(?:will|ing to|plan to|intend to)/,
    lazyRegex`\bi ${FILLER}(?:will|am going to|plan to|intend to)\b`,
  ),
  withPrefilter(/and will/, lazyRegex`\bi (?:am|have|[a-z]+ed) .*\band will\b`),
  withPrefilter(/will /, lazyRegex`(?:${CLAUSE_START}|\bwe )will(?= ${FILLER}${NEXT_STEP}\b)`),
);
/** After "I will": a habit, a courtesy or a refusal, not a step of this job. */
const NON_ACTION = lazyRegex`^ ${FILLER}(?:never|always|leave|stop(?! here and)|remember|keep .*in mind|bear|use|avoid|
  make sure|stick|admit|note|flag|mention|be (?:brief|blunt|clear|frank|here|happy|glad|honest|more|careful|around|
  available)|assume|say|spare|need (?:you|your|a|an|the)|skip|let the|hold off(?!.* (?:until|till))|defer|
  not(?! .*\b(?:until|till|before|while)\b))\b`;

const ANNOUNCES_FOLLOW_UP = matchAny(
  withPrefilter(
    /coming|to follow|to come|will follow/,
    lazyRegex`\b(?:summary|report|synthesis|table|results?|numbers|verdict|answer|write-?up|updates?|comparison|
      verification) (?:is |are )?(?:coming(?! from)|to follow|to come|will follow)\b`,
  ),
  withPrefilter(
    / (?:when|once|as soon|after|until|soon|the moment)/,
    lazyRegex`(?:^|, | - )(?:more|updates?|summary|synthesis|back|back with .*|holding .*|resuming|continuing|
      reporting back|will do,?|ready to (?:merge|synthesi[sz]e|compile) .*) (?=when|once|as soon|after|until|soon|
      the moment)`,
  ),
);

const USER_ACTS_FIRST = matchAny(
  withPrefilter(
    /you/,
    /\b(?:if|once|when|whenever|after|as soon as|until|unless) you\b|\b(?:on|with) your (?:go|ok|approval|say)/,
  ),
  withPrefilter(
    /(?:and|then|so) i /,
    lazyRegex`(?:^|please |just |- |, )(?:send|paste|share|give|reply|confirm|run|say|add|drop|pick|approve|point|
      choose|try|restart|let me know)\b.*\b(?:and|then|so) i (?:will|can)`,
  ),
);

const EVENT_CONJUNCTION = new RegExp(
  regexGroup`\b(?:whenever|when|once|after|as soon as|the moment|the second|the minute|until|till|upon|
    on(?= completion| green)|as(?= (?:they|each|results|\S+ \S+ (?:arrive|land|come|finish|return))\b)|
    (if|assuming|provided))\b`,
  'g',
);

/** A remaining step with no named actor: "The constraint goes on after that". */
const PENDING_STEP = matchAny(
  lazyRegex`(?:left|remains|remaining) (?:for me|on my)|so (?:that )?i can (?!not)|until i\b|then i (?:need|have) to|
    (?:after that|afterwards|(?<!what |is )next)\W*$|\bmine to do|\bhas to wait for|\bis next, once|^otherwise i `,
  /^(?:[\w-]+ ){1,4}(?:once|as soon as) (?:it|there|they|that) (?:is|are|has|have)\b/,
  withPrefilter(/before/, /\bbefore (?:i|calling|committing|merging|pushing|updating|seeing|anything is)\b/),
  withPrefilter(
    /after|once|when|soon|next/,
    /\b(?:starts?|goes(?: on| in)?|comes?|follows?|begins?) (?:after|once|when|if|as soon as|next)\b/,
  ),
);

/** True if `clause` says that the agent will do more, without a person acting first. */
export function hasCommitment(clause: string): boolean {
  const futureMatch = WILL_ACT.exec(clause);
  if (futureMatch && NON_ACTION.test(clause.slice(futureMatch.index + futureMatch[0].length))) return false;
  const commitment = futureMatch ?? ANNOUNCES_FOLLOW_UP.exec(clause);
  if (!commitment || dependsOnUser(clause) || REPORTED_SPEECH.test(clause.slice(0, commitment.index))) return false;
  return !findEventPhrases(clause).some(({ text }) => classifyWaitObject(text) === 'person');
}

export function hasPendingStep(clause: string): boolean {
  return PENDING_STEP.test(clause) && !/\byou/.test(clause);
}

export function dependsOnUser(clause: string): boolean {
  return OFFER.test(clause) || USER_ACTS_FIRST.test(clause);
}

/** The text after each "when", "once", "if" or similar conjunction. */
export function findEventPhrases(clause: string): { text: string; isCondition: boolean }[] {
  return [...clause.matchAll(EVENT_CONJUNCTION)].map((event) => ({
    text: clause.slice(event.index + event[0].length),
    isCondition: event[1] !== undefined,
  }));
}
