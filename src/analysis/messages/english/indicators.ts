import { lazyRegex, matchAny, regexGroup, withPrefilter } from '../pattern.js';
import type { Evidence } from './evidence.js';
import { SERVICE } from './vocabulary.js';

const WATCHER = regexGroup`monitor|watcher|poller|waiter|timer|wait loop|(?:poll|watch|loop)(?= running| going)|
  (?:background|recurring|periodic) (?:check|poll|watch|loop|wait)`;
const HAS_WATCHER = withPrefilter(
  lazyRegex`${WATCHER}|backgrounded|a loop`,
  lazyRegex`\bi (?:(?:have|got|set|up|started|left|put|armed|attached) )+an? (?:\S+ )?${WATCHER}\b|
    ${WATCHER} (?:on \S+ )?(?:is|will) (?:\w+ing|still|set|in place|up|on|active|fire|catch|report)|
    \bis backgrounded\b|\bmy ${WATCHER} (?:will|is)|\ba loop is (?:watching|checking|polling)`,
);

const DURATION = /\b(?:minutes?|mins?|hours?|seconds)\b|\d[mh]\b/;
const TIME_REMAINING = matchAny(
  /\b(?:eta|at this rate|halfway (?:through|there|done)|(?:third|quarter|half) (?:of the way|done)|due back|any (?:minute|moment)|bear with me)\b/,
  withPrefilter(
    DURATION,
    lazyRegex`\b(?:needs?|take|for|expect) .{0,10}another |(?:minutes?|mins?|hours?|\d[mh]) (?:left|to go|remaining|
      away|elapsed|in\W*$)|\w more minutes|\bwill be (?:a few|about)`,
  ),
);

const NO_UPDATE = matchAny(
  withPrefilter(
    /^(?:still )?(?:no|neither)/,
    lazyRegex`^(?:still )?(?:no|nothing) (?:new |further )?(?:(?:output|news|changes?|results?|updates?|word|response|
      reply|back|verdict|to report) )?(?:from .*)?(?:yet|so far|since the last check)\b|
      ^still no (?:result|word|output|news)|^(?:neither|none)(?: of \S+)? (?:has|have|is|are) (?:finished|back|
      returned|reported)`,
  ),
  withPrefilter(
    /still \w+ing\W*$/,
    lazyRegex`(?<!was |were |not )still (?!running|failing|missing|passing|\w*thing|working|using|showing|throwing|
      happening|crashing|breaking|standing)\w{2,}ing\W*$`,
  ),
);
const ASKS_TO_WAIT = matchAny(
  lazyRegex`^(?:on track|hang on|hang tight|sit tight|one moment|bear with me|almost there|almost done|fingers crossed|
    stay tuned|please wait|please hold|hold on)(?: while|\W*$)`,
  withPrefilter(
    /let|taking/,
    lazyRegex`^let (?:it|them|that|the \S+) (?:run|finish|cook|work)\W*$|
      \blet's see (?:what|how|if|whether) (?:the|it|they|ci)\b|\btaking (?:longer|a while|its time)`,
  ),
);

const IN_PROGRESS = matchAny(
  lazyRegex`so far(?! as)|as i write|as i type|as we speak|as yet|only just|minutes? ago|a background (?:job|task|run)|
    not yet|in the background|in the queue|^while (?:the|that|it|they|those) |progress:`,
  lazyRegex`\b(?:is|are|am) (?:(?:still|not back|now with|on its|being|at \d)|
    (?:now |currently )?(?!missing|\w*thing|passing|failing|working|interesting|confusing|misleading)\w{2,}ing\b)`,
);

/** Finds indicators of unfinished work that name no wait and no task: a watcher, remaining time, "so far". */
export function findIndirectEvidence(clause: string): Evidence | undefined {
  if (HAS_WATCHER.test(clause)) return SERVICE.test(clause) ? 'sign' : 'running';
  if (TIME_REMAINING.test(clause) || NO_UPDATE.test(clause) || ASKS_TO_WAIT.test(clause)) return 'hint';
  return IN_PROGRESS.test(clause) && !SERVICE.test(clause) ? 'sign' : undefined;
}
