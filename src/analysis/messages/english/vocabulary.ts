import { lazyRegex, regexGroup } from '../pattern.js';

/** Adverbs that may occur between a subject and its verb. */
export const FILLER = regexGroup`(?:(?:now|still|just|also|then|all|both|first|[a-z]+ly) )*`;

export const NUMBER_WORDS = 'one two three four five six seven eight nine ten eleven twelve'.split(' ');
export const NUMBER = regexGroup`\d+|${NUMBER_WORDS.join('|')}`;

/** Where a clause can begin inside a sentence. */
export const CLAUSE_START = regexGroup`^|: |\(| - |, (?:so |and |but )?| so `;

/** Subagents and background tasks to which an agent delegates work. */
export const DELEGATE = lazyRegex`\b(?:(?:sub-?)?agents?|teammates?|reviewers?|researchers?|explorers?|verifiers?|
  implementers?|auditors?|scouts?|finders?|critics?|fixers?|judges?|planners?|testers?|investigators?|codex|gemini|
  (?:background|bg|parallel) (?:tasks?|jobs?|workers?|commands?))\b`;

/** Checks that run elsewhere and that a finished job often leaves running. */
export const REMOTE_WORK = lazyRegex`\b(?:ci|checks?|pipelines?|workflows?|actions|deploy(?:s|ments?)?|releases?|
  rollout|propagation)\b`;

/** Finite work and its results. */
export const WORK = lazyRegex`\b(?:(?:re-?)?(?:builds?|runs?|tests?)|suites?|jobs?|tasks?|commands?|scripts?|
  bench(?:marks?)?|evals?|evaluations?|install(?:s|ation)?|downloads?|uploads?|migrations?|backfill|training|
  compil(?:e|ation)|scans?|sweeps?|audits?|research|analysis|reviews?|batch(?:es)?|shards?|waves?|lanes?|workers?|
  exports?|imports?|renders?|sync|crawl|index(?:ing)?|backup|restore|experiments?|simulations?|verification|
  validation|investigations?|explorations?|search(?:es)?|generation|attempts?|retry|bisect|profile|e2e|lint|typecheck|
  pytest|gates?|probes?|monitors?|pollers?|timers?|notifications?|completions?|results?|reports?|findings|verdicts?|
  outputs?|_code_)\b`;

/** Long-running services. */
export const SERVICE = lazyRegex`\b(?:servers?|_server_|services?|daemons?|apps?|application|site|containers?|pods?|
  database|postgres|redis|tunnel|proxy|frontend|backend|api|stack|storybook|vite|dashboard|preview|emulator|bot|
  cron|watch mode|(?:file |the )watcher(?= is running)|localhost|port \d+)\b|127\.0\.0\.1| :\d{4}`;

/** The user, or another person. */
export const PERSON = lazyRegex`\b(?:you|yours?|users?|humans?|maintainers?|owners?|someone|somebody|operator|admins?|
  (?<!the )team(?! member)|customer|vendor|upstream|legal)(?![\w-])|@\w`;

/** A response that comes from a person, unless a delegate is named as its source. */
export const HUMAN_RESPONSE = lazyRegex`\b(?:approv(?:al|ed|e)|confirm(?:ation|ed)|go.ahead|green light|decision|
  decided|instruction|direction|guidance|input|sign.?off|signed off|answer|answered|reply|replie|feedback|permission|
  clarification|credential|key|token|secret|access|detail|choice|merged|reviewed|told|asked|am given|needed|
  assignment|next task|next message|next request|next step|new task|more work)s?\b`;

/** An offer or a hypothetical, not a commitment. */
export const OFFER = lazyRegex`\?\W*$|\b(?:if you (?:want|like|prefer|would|need|wish|say|agree|approve)|want me to|
  would you like|say the word|(?<!will )let me know (?:if|when|whether|which|once|and)|(?<!will )(?:tell|ping) me|next time|
  in (?:the )?future|from now on|going forward)\b`;

/** Matches the end of the text before a quoted or hypothetical wait. */
export const REPORTED_SPEECH = lazyRegex`\b(?:said|says?|saying|wrote|prints?|printed|logs|shows?|like|such as|e\.g\.|
  claim(?:s|ed)?|phrases?|whether|if)(?: that)?[:,]? $`;
