import { lazyRegex, matchAny, withPrefilter } from '../pattern.js';
import { findCommitmentEvidence } from './commitments.js';
import { findCountEvidence } from './counts.js';
import { CLAUSE_CONTEXTS, type ClauseContext, type Evidence } from './evidence.js';
import { findIndirectEvidence } from './indicators.js';
import { hasCommitment, hasPendingStep } from './intent.js';
import { findProgressEvidence } from './progress.js';
import { COMPLETION } from './speech-acts.js';
import { findWaitEvidence } from './waits.js';

const EVIDENCE_FINDERS = [
  findWaitEvidence,
  findCommitmentEvidence,
  findProgressEvidence,
  findCountEvidence,
  findIndirectEvidence,
];

/** `clause` must be normalized. */
export function findEnglishEvidence(clause: string): Evidence[] {
  return EVIDENCE_FINDERS.map((find) => find(clause)).filter((kind) => kind !== undefined);
}

export function findContexts(clause: string): ClauseContext[] {
  const contexts = CLAUSE_CONTEXTS.filter((context) => CONTEXT_MATCHERS[context].test(clause));
  return contexts.includes('offers') ? contexts.filter((context) => context !== 'asks') : contexts;
}

const CONTEXT_MATCHERS: Record<ClauseContext, { test: (clause: string) => boolean }> = {
  promises: { test: hasCommitment },
  backgrounded: /(?<!now |also )(?:running|going|progress|working) in the background(?! now)/,
  'leaves-a-step': { test: hasPendingStep },
  asks: lazyRegex`\?\W*$|\b(?:please (?!wait(?! for| until)|hold|stand|note|disregard|ignore|do not)|
      i need (?:you|your|from you)|you (?:will )?(?:need|have) to|(?<!will )(?:let me know|tell me) (?:when|once|
      which|whether|how|what|and)|say the word|your (?:call|go-ahead|approval|decision)|
      (?:waiting|wait) (?:for|on) you|(?:reply|respond) with)|^(?:now |just )?(?:click|launch|run|paste|send|add|
      log in|sign in|restart|try|reload|refresh|give|plug|approve|pick|choose|open|finish|reproduce|upload|install|
      connect|enter|enable|create|grant|unlock|press|tap) (?:_|the|me|it|your|this|that|again|and|one|with|through|an? )`,
  offers: lazyRegex`^(?=.*(?:\?\W*$|let me know|say the word))
    .*\b(?:also|too|as well|meanwhile|meantime|while (?:we|it|that|they)|until then|anything else)\b`,
  'hands-over': lazyRegex`\b(?:you (?:can|could|may|should|will get|will see|will receive|will be)|feel free|
      no need to wait|not (?:going to )?wait|without waiting|(?:not|non)[ -](?:block|required|affect)|
      (?:is|are) unrelated|on (?:its|their) own|by (?:itself|themselves)|your (?:\S+ )?(?:job|run)\b|auto-?merge|
      for you\b|on purpose|deliberately|intentionally|as (?:you )?(?:asked|requested)|stop it|safe to|nohup|detached|
      tmux)|^(?:check|watch|follow|monitor|tail|use) (?:it|the|_|progress|on|with|back)`,
  finished: matchAny(COMPLETION, /\b(?:server|_server_|localhost|port \d)/),
  retracts: matchAny(
    withPrefilter(
      /finished|completed|passed|done|green|came back/,
      lazyRegex`^(?:update|edit|never mind|scratch that|actually)[:, ]|
          ^(?:and |ok, |okay, )?(?:it|they|that) (?:has |have |just |now |all )*(?:finished|completed|passed|
          came back)\b`,
    ),
    withPrefilter(
      /nothing|no longer/,
      /nothing (?:is |left |still )*(?:running|pending|outstanding|to wait)|no longer waiting/,
    ),
  ),
};

/** The heading of a list about a program or for the user: "How it works", "Next steps for you". */
export const DESCRIPTIVE_HEADING = lazyRegex`\b(?:how (?:it|to|this)|flow|behaviou?r|states?|you|your|usage|
      to (?:test|verify|use|run|deploy|reproduce)|changes|changed|features?|added|fix(?:es|ed)|root cause|examples?|
      messages?|labels?|timeline|options?|backlog|roadmap|scenarios?|cases?|covers?|
      (?:it|now|script|function) (?:does|works|will)|what happened|recap|what i did|done|completed)\b`;
