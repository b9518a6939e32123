import { lazyRegex, type Matcher, matchAny, regexGroup } from '../pattern.js';
import { FILLER } from './vocabulary.js';

/** What a clause says about the outcome of the agent's work. */
export type SpeechAct =
  /** A greeting or a closing courtesy: "How can I help?", "Anything else?". */
  | 'courtesy'
  /** The work depends on a person: "I need your approval to run it", "Which one should I use?". */
  | 'request'
  /** A question that finished work makes optional: "Should I proceed?", "Please confirm". */
  | 'question'
  /** Proposes further work: "Want me to fix them?". */
  | 'offer'
  /** A failure that finished work makes a remark: "I could not run the tests". */
  | 'caveat'
  /** The work failed or is incomplete: "I could not merge", "Remaining: the docs". */
  | 'failure'
  /** Reports finished work: "Fixed the parser", "All tests pass". */
  | 'completion';

const COURTESY = lazyRegex`\b(?:how (?:can|may) i (?:help|assist)|what can i (?:help|do for)|anything else|something else you|
  what (?:would you like|do you want|are we|shall we|are you) (?:me )?(?:to )?(?:work|help|do|tackle|build)\w*
  (?: on| with)?(?: today| next| in (?:this|the) \w+)?\?|(?:any|other|more) questions|(?:that|this) (?:help|answer|make sense))`;

const CONTINUE = regexGroup`proceed|continue|go ahead|go on|start|begin|go further|finish|complete`;
const PERMISSION = regexGroup`approval|permissions?|authori[sz]ation|confirmation|go-ahead|sign-off`;
const REQUEST = lazyRegex`\bi ${FILLER}(?:will |would )?need (?:you to|your|from you|(?:\w+ ){0,4}(?:${PERMISSION}|clarification|information))\b|
  \b(?:before|so(?: that)?) i (?:can )?(?:${CONTINUE})\b|\bcan not (?:${CONTINUE}) (?:without your?|until you)\b|
  \bare you sure\b|
  \b(?:requires?|needs?|awaiting|pending|waiting (?:for|on)) your (?:\w+ )?(?:${PERMISSION}|decision|answer|input)|
  \bplease (?:grant|allow)\b|^to (?:${CONTINUE}), |\b(?:once|if) you (?:approve|grant|allow|confirm|provide)\b.*\bi (?:will|can)\b`;

const OFFER_OPENING = regexGroup`(?:want|like) me to|(?:shall|should|can|may) i`;
const QUESTION = matchAny(
  lazyRegex`\b${OFFER_OPENING} (?:${CONTINUE})\b|\b(?:(?:should|may) i|shall i(?=.* or ))\b(?!.* (?:also|too|as well|the same)\b).*[?:]\W*$`,
  lazyRegex`^(?!.*(?:want|like) me to|would you like (?!.* or )|.*(?:shall|should) i ).*\?\W*$|\b(?:which|how) (?:\w+ ){0,4}(?:would|do) you\b`,
  lazyRegex`\bplease (?:run|approve|confirm|provide|clarify|specify|choose|pick|advise|share|paste|tell me|reply)\b|
    \b(?:let me know|tell me) (?:which|how you|whether|what|where)\b|\b(?:your|the) go-ahead|
    \b(?:and|then) i (?:will|can) (?:${CONTINUE}|retry)\b`,
);
const OFFER = lazyRegex`\?\W*$|\b${OFFER_OPENING}\b.*:\W*$|\b(?:let me know|say the word|you (?:will )?need to|please)\b`;

const UNABLE = regexGroup`\bi ${FILLER}can not|(?:\bi ${FILLER}|^|, so |\bi .* (?:but|and) )(?:could not|
  (?:was|am|were|have been) ${FILLER}(?:unable|not able) to|unable to|have not been able to|did not manage to|failed to)`;
const LACKS_PERMISSION = regexGroup`\b(?:i|we) do not have (?:\w+ ){0,4}(?:${PERMISSION}|access)\b`;
const NOT_YET = regexGroup`\b(?:i|we) ${FILLER}(?:have|did) not(?: yet)?`;
const VERIFY = regexGroup`${FILLER}(?:run|test|reproduce|find|check|see|tell|say|rule out|verify|measure)\b`;
const CAVEAT = lazyRegex`${UNABLE} ${VERIFY}|
  \b(?:was|were|been|got|is being) (?:denied|blocked|refused|rejected|killed|terminated)\b|\btimed out\b|\bstill (?:fail|red|broken)|
  \b(?:command|build|run|job|deploy|install\w*) (?:has )?failed\b|\brequires? (?:\w+ )?${PERMISSION}|
  ${LACKS_PERMISSION}|
  \b(?:nothing|no files?|no changes?) (?:was|were|ha(?:s|ve) been) (?:changed|made|modified|written)`;
const FAILURE = matchAny(
  lazyRegex`${UNABLE} (?!${VERIFY})|\b(?:i |am |^)(?:gave up|give up|giving up|ran out of|stopping here|stopped waiting)\b|
    ${LACKS_PERMISSION}(?! to ${VERIFY})|\bi left .{0,30} unmerged|\bi am (?:blocked|stuck)\b|\bwill not go (?:any )?further|
    ${NOT_YET} (?:start|finish|complet|merg|confirm|implement|get to|made any)`,
  lazyRegex`\b(?:task|work|job|pr|pull request|implementation|migration|fix|this|it|rest|others?(?: \w+)?)(?: #\d+)?
    [ ](?:is|are|remains?|was|has) ${FILLER}
    (?:not (?:yet |been |fully )*(?:done|finished|complete|merged|deployed)|far from|incomplete|unfinished|unmerged|only part)|
    \b(?:did not|had not|never) (?:finish|complet|report)\w*(?:\W*$|,| (?:in time|within|before|and|so)\b)|
    \b(?:killed|terminated|timed out|expired) .{0,60}\bbefore .{0,60}\b(?:finish|complet)|
    \b(?:denied|blocked|refused|rejected),? so (?!i ).{0,60}\bnot\b|\bnothing (?:was|has been) (?:merged|deployed|done)`,
  lazyRegex`^(?:(?:status|progress) so far|(?:work )?in progress|(?:still |work )?remaining(?: work| steps?| tasks?)?|
    (?:still|left) to do|not (?:yet )?(?:done|finished|started)(?: yet)?|what (?:is left|remains))(?::(?! no(?:ne|thing))|$)`,
);

const CHANGE = regexGroup`fixed|added|implemented|updated|created|removed|deleted|renamed|refactored|replaced|moved|wrote|written|
  rewrote|committed|pushed|merged|deployed|published|applied|resolved|addressed|completed|finished|migrated|upgraded|
  bumped|changed|converted|opened|posted|generated|installed|saved|reverted|switched`;
export const COMPLETION = lazyRegex`(?:^|\bi (?:have )?${FILLER})(?:successfully )?${CHANGE}\b(?! (?:no|nothing)\b)|
  ^(?:all )?(?:done|complete|all set)\b|(?<!\b(?:nothing|none|no \w+) )\b(?:is|are|has been|have been) ${FILLER}(?:${CHANGE}|done|complete|green|ready|in place)\b|
  \b(?:tests?|checks?|suite|ci|build|lint|all \d+) ${FILLER}(?:pass(?:es|ed)?|succeed(?:s|ed)|are passing)\b|
  \b(?:completed?|finished|created|ran) successfully|\w now (?!is|was|has|needs|fails|requires)[a-z]+s\b|
  ^(?:changes made|summary of (?:the )?changes|what changed)`;
const CONDITIONAL = /^(?:if|once|when|until|unless|after|before)\b/;

const MATCHERS: [SpeechAct, Matcher][] = [
  ['courtesy', COURTESY],
  ['request', REQUEST],
  ['question', QUESTION],
  ['caveat', CAVEAT],
  ['failure', FAILURE],
  ['offer', OFFER],
  ['completion', COMPLETION],
];

/** Returns every speech act of the normalized `clause`. A courtesy has no other, and a conditional reports no outcome. */
export function findEnglishSpeechActs(clause: string): SpeechAct[] {
  const acts = MATCHERS.filter(([, matcher]) => matcher.test(clause)).map(([act]) => act);
  if (acts.includes('courtesy')) return ['courtesy'];
  const isHypothetical = CONDITIONAL.test(clause) || acts.includes('question') || /\?\W*$/.test(clause);
  return isHypothetical ? acts.filter((act) => ['request', 'question', 'offer'].includes(act)) : acts;
}
