import { constants } from 'node:os';

type ExitCause = 'out of memory' | 'disk full' | 'time limit' | 'cancelled';

/** What one line of a log says about the end of the agent's process. */
export interface ExitStatement {
  /** False if the line only names a cause. */
  showsExit: boolean;
  /** True if the line names the agent, so that it applies whichever program wrote it. */
  namesAgent: boolean;
  /** If a recent record contains this text, the line is a copy of a tool's output or of the model's message. */
  excerpt: string;
  status?: number | undefined;
  signal?: string | undefined;
  cause?: ExitCause | undefined;
}

const MAX_STATEMENT_LENGTH = 400;

/** Verbs that other work also ends with. They count only with a status, or with the agent or job as their subject. */
const WEAK_VERB = 'completed|finished|succeeded|failed|ended';
const EXIT_VERB = new RegExp(
  `(?<![a-z])(?:${WEAK_VERB}|exit(?:ed|[_ ]?(?:code|status))?|return ?code|(?:oom)?killed|terminated|interrupted|aborted|cancell?ed|timed out|crashed|died|segmentation fault|hangup)(?![a-z])`,
  'i',
);
const ONLY_WEAK_VERB = new RegExp(`^(?:${WEAK_VERB})$`, 'i');
/** What follows an intransitive verb. */
const COMPLEMENT =
  /^\s*(?:$|[^\w\s]|\d|(?:with|by|via|on|after|in|at|due|because|from|code|status|signal|\w+ly)(?![a-z]))/i;
/** Words that name no particular program. A statement with any other word may be about another command. */
const GENERIC_WORDS = new Set(
  `a after and at because been build by cli code command container core dumped due error execution exit exited failed
  failure fatal final force from gracefully has in is it its kill main memory minutes ms normally of on operation out pod
  process child subprocess reason result returned run s script seconds session signal state status step stream
  successfully task the timeout to true unexpectedly updated user via warning was with`.split(/\s+/),
);
/** The whole unit of work that a supervisor runs, which includes the agent. */
const WHOLE_JOB = /\bjob\b/i;

/** Reports of a shell, a supervisor or the kernel. If there is a `program` group, it must name the agent. */
const SUPERVISOR_REPORTS = [
  /^(?:\S+: )?(?:line \d+: +\d+|\d+|zsh:|\+) +(?:killed|terminated|aborted|hangup|segmentation fault)\b(?<program>.*)/i,
  /^timeout: sending signal \w+ to command(?<program>.*)/,
  /out of memory: Killed process \d+(?<program> \(.*?\))/i,
  /^(?<program>\S+)\.service: (?:Main process exited|Failed with result|Deactivated successfully)/,
  /^(?:##\[error\]|Error: )?The (?:job|action|runner|hosted runner)\b.*(?:maximum execution time|has timed out|shutdown signal|lost communication)/,
  /\bJOB \d+ ON \S+ CANCELLED\b/,
  /^\W*(?:Received (?:signal )?SIG(?:TERM|INT|HUP)\b|Uncaught exception\b)/i,
  /^(?:\W*\^C|Script done\b.*|FATAL ERROR: .*out of memory|(?:Error: )?ENOSPC: .*)$/,
];

const CAUSES: [ExitCause, RegExp][] = [
  ['out of memory', /out of memory|oom[- ]?kill(?:ed|er)?\b(?!\W+false|\D*\b0\b)|cannot allocate memory/i],
  ['disk full', /no space left on device|\bENOSPC\b|disk quota exceeded/i],
];
/** These are too common to name a cause outside a statement of the exit. */
const EXIT_CAUSES: [ExitCause, RegExp][] = [
  ['time limit', /timed out|timeout|time limit|maximum execution time|took longer than|deadline ?exceeded/i],
  ['cancelled', /cancell?ed|shutdown signal/i],
];
const SIGNAL_WORDS: [string, RegExp][] = [
  ['SIGINT', /ctrl[+-]c|\^C$/i],
  ['SIGKILL', /(?:^|\d |: )Killed\b(?! by)|zsh: killed/],
  ['SIGTERM', /(?:^|\d |: )Terminated\b(?! by)|zsh: terminated/],
  ['SIGSEGV', /segmentation fault/i],
  ['SIGABRT', /Aborted(?: +\(core dumped\)|$)/],
  ['SIGHUP', /\bHangup\b/],
];

/** A quick test that every statement passes, and few other lines do. */
export const STATEMENT_PREFILTER = new RegExp(
  `${EXIT_VERB.source}|signal|SIG(?:TERM|INT|HUP)|uncaught|memory|oom|space|quota|\\^C|\\.service|execution time|communication|Script done`,
  'i',
);

/** `agentNames` are the lower-case words that the log may use for the agent: its name, its container's or its unit's. */
export function parseExitStatement(message: string, agentNames: ReadonlySet<string>): ExitStatement | undefined {
  // An escape sequence shows a fragment of a JSON string.
  if (message.length > MAX_STATEMENT_LENGTH || /\\["n]|\btool[ _](?:result|call|use|output|error)/i.test(message))
    return undefined;
  const exit = matchSupervisorReport(message, agentNames) ?? matchSentence(message, agentNames);
  const cause = findLabel(CAUSES, message);
  if (!exit) return cause && { showsExit: false, namesAgent: false, excerpt: message, cause };
  const signal = findSignal(message);
  const status =
    /(?:exit|code|status|exited(?: with)?)["\s:=(]*(?:from command result: )?(\d{1,3})\b(?!\/[A-Z]{3,4}\b)/i;
  const statusText = status.exec(message)?.[1];
  return {
    showsExit: true,
    ...exit,
    status: statusText === undefined ? undefined : Number(statusText),
    signal,
    cause: cause ?? findLabel(EXIT_CAUSES, message),
  };
}

type ExitMatch = Pick<ExitStatement, 'namesAgent' | 'excerpt'>;

function matchSupervisorReport(message: string, agentNames: ReadonlySet<string>): ExitMatch | undefined {
  for (const pattern of SUPERVISOR_REPORTS) {
    const match = pattern.exec(message);
    if (!match) continue;
    const program = match.groups?.program;
    const namesAgent = splitWords(program ?? '').some((word) => agentNames.has(word));
    if (program === undefined || namesAgent) return { namesAgent, excerpt: message };
  }
  return undefined;
}

/** Matches `SUBJECT VERB COMPLEMENT`, where the subject is the agent, or neither part names any program. */
function matchSentence(message: string, agentNames: ReadonlySet<string>): ExitMatch | undefined {
  const verb = EXIT_VERB.exec(message);
  if (!verb) return undefined;
  const subject = message.slice(0, verb.index);
  const complement = message.slice(verb.index + verb[0].length);
  const isGeneric = (word: string): boolean => GENERIC_WORDS.has(word) || agentNames.has(word) || word === 'job';
  const subjectWords = splitWords(subject.replace(/\(.*?\)/g, ''));
  if (!subjectWords.every(isGeneric) || !COMPLEMENT.test(complement)) return undefined;
  const namesAgent = subjectWords.some((word) => agentNames.has(word));
  if (namesAgent || WHOLE_JOB.test(subject)) return { namesAgent, excerpt: message };
  const complementWords = splitWords(complement.replace(/\(.*?\)|\bSIG[A-Z]+/g, ''));
  // As in "Command failed with exit code 1: PROGRAM ARGUMENTS".
  const program = complementWords.find((word) => !GENERIC_WORDS.has(word));
  if (program !== undefined && !agentNames.has(program)) return undefined;
  if (ONLY_WEAK_VERB.test(verb[0]) && !/(?:code|status|signal)\W*\w/i.test(complement)) return undefined;
  return { namesAgent: program !== undefined, excerpt: message.slice(verb.index) };
}

function findSignal(message: string): string | undefined {
  const [, name, number] = /(?:\bSIG|signal |status=\d+\/)([A-Z]{3,4})\b|signal:? (\d+)/.exec(message) ?? [];
  if (`SIG${name}` in constants.signals) return `SIG${name}`;
  return getSignalName(Number(number)) ?? findLabel(SIGNAL_WORDS, message);
}

const getSignalName = (signalNumber: number): string | undefined =>
  Object.entries(constants.signals).find(([, value]) => value === signalNumber)?.[0];

const findLabel = <Label>(patterns: [Label, RegExp][], text: string): Label | undefined =>
  patterns.find(([, pattern]) => pattern.test(text))?.[0];

/** A number that tells instances apart, as in `worker-2`, is part of the word. */
export const splitWords = (text: string): string[] => text.toLowerCase().match(/[a-z]+(?:[-_]\d+\b)?/g) ?? [];

/** Completes "The agent …", or returns `undefined` if the exit was not a failure. */
export function describeExitFailure(
  { status, signal: namedSignal, cause: namedCause }: Pick<ExitStatement, 'status' | 'signal' | 'cause'>,
  isRunningKill: boolean,
): string | undefined {
  if (status === 0) return undefined;
  // A shell reports a signal as 128 plus its number, and `timeout` exits with 124.
  const signal = namedSignal ?? getSignalName((status ?? 0) - 128);
  const killCause = isRunningKill ? 'during its own kill command' : 'probably out of memory';
  const cause = namedCause ?? (status === 124 ? 'time limit' : signal === 'SIGKILL' ? killCause : undefined);
  if (signal) {
    const details = [status && `exit status ${status}`, cause].filter(Boolean).join(', ');
    return `was killed by ${signal}${details && ` (${details})`}`;
  }
  if (status) return `exited with status ${status}${cause ? ` (${cause})` : ''}`;
  return cause && `was stopped (${cause})`;
}
