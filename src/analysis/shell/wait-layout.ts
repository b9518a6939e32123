// What a command runs around its wait. The process table shows only a `sleep`, so this decides whose `sleep` it can be.
import { mayHandOffWork } from './handoff.js';
import { findDefiniteBlockers } from './lifetime.js';
import { type Condition, parseCondition } from './loop-condition.js';
import { parseCommand } from './parse-command.js';
import { isReadOnlyCall } from './programs/read-only-programs.js';
import { type Call, collectCalls, getAncestors, isSubshell, type Step } from './syntax/steps.js';

/** The arguments of a `sleep`, or `undefined` if they are computed at run time. */
type SleepArguments = string | undefined;

export interface WaitLayout {
  /** Where the wait runs, relative to where the command starts. `undefined` if that is not known. */
  directory: string | undefined;
  /** The sleeps of every unbounded loop in the command. */
  sleeps: SleepArguments[];
  /** The wait runs in a shell that the command starts, such as `bash <<EOF`. */
  isNested: boolean;
  /** The loop continues while this holds. */
  condition: Condition;
  /** How many matching sleeps can run besides the last one of an iteration. */
  extraSleepCount: number;
  /** Where the command may run any number of sleeps that look like the loop's: a sourced script, or another loop. */
  ambiguity: 'none' | 'after' | 'before';
  /** Code outside the unbounded loops may run any number of sleeps that look like theirs. */
  hasFiniteLookalike: boolean;
  /** The wait runs in a subshell, as a stage of a pipeline does. */
  isForked: boolean;
  /** Names after the loop that are shell functions unless they are on the PATH. */
  laterPrograms: string[];
  /** A program runs before the wait that may have started its producer. */
  hasEarlierWork: boolean;
}

export const ENVIRONMENT_FILE = /(?:activate|\.env|env\.sh|\/env|rc|profile|nvm\.sh|conda\.sh)$/;

export function getWaitLayout(command: string): WaitLayout | undefined {
  const parsed = parseCommand(command);
  const holds = parsed.kind === 'parsed' ? findDefiniteBlockers(parsed.root) : [];
  const wait = holds[0]?.step;
  if (parsed.kind !== 'parsed' || !wait) return undefined;
  const { steps } = parsed;
  const inner = collectCalls(wait);
  const innerSet = new Set(inner);
  const getOuterCalls = (range: Step[]): Call[] =>
    range.filter((step): step is Call => step.kind === 'call' && !innerSet.has(step));
  const earlier = getOuterCalls(steps.slice(0, steps.indexOf(wait)));
  const later = getOuterCalls(steps.slice(steps.indexOf(wait)));

  const ownSleeps = inner.filter(isSleepCall).map(getSleepArguments);
  const isLookalike = (call: Call): boolean => isSleepCall(call) && matchesSleep(ownSleeps, getSleepArguments(call));
  const isRepeated = (call: Call): boolean =>
    isLookalike(call) && getAncestors(call).some((around) => around.kind === 'loop' && around !== wait);
  const mayRepeatSleep = (call: Call): boolean => isRepeated(call) || runsUnseenCode(call);
  const laterWork = later.filter((call) => !isReadOnlyCall(call));
  const isAmbiguousBefore =
    inner.some(isRepeated) ||
    earlier.some((call) => mayRepeatSleep(call) && !ENVIRONMENT_FILE.test(call.args[0]?.value ?? ''));
  // A sourced file can define a function under any name.
  const isAmbiguousAfter = later.some(mayRepeatSleep) || (laterWork.length > 0 && earlier.some(runsUnseenCode));
  const isTestDecisive =
    wait.kind === 'loop' && holds.length === 1 && !inner.some(({ program }) => /^(?:break|exit|return)$/.test(program));
  const blockingCalls = new Set(holds.flatMap(({ step }) => collectCalls(step)));
  const sleeps = [...blockingCalls].filter(isSleepCall).map(getSleepArguments);
  // A shell that runs a script file is a process with other arguments, so its sleeps are told apart.
  const isFiniteLookalike = (call: Call): boolean =>
    isSleepCall(call)
      ? matchesSleep(sleeps, getSleepArguments(call)) && getAncestors(call).some(({ kind }) => kind === 'loop')
      : /^(?:source|\.|eval)$/.test(call.program) && !ENVIRONMENT_FILE.test(call.args[0]?.value ?? '');
  return {
    directory: wait.cwd,
    sleeps,
    hasFiniteLookalike: [...earlier, ...later].some((call) => !blockingCalls.has(call) && isFiniteLookalike(call)),
    isForked: getAncestors(wait).some(isSubshell),
    isNested: getAncestors(wait).some((around) => around.kind === 'wrapper' && around.program.endsWith('sh')),
    condition: isTestDecisive && wait.test ? parseCondition(wait.test) : { kind: 'unknown' },
    extraSleepCount: Math.max(0, [...earlier, ...inner, ...later].filter(isLookalike).length - 1),
    ambiguity: isAmbiguousBefore || holds.length > 1 ? 'before' : isAmbiguousAfter ? 'after' : 'none',
    laterPrograms: laterWork.flatMap(({ name }) => (name && !name.value.includes('/') ? name.value : [])),
    hasEarlierWork: earlier.some(mayHandOffWork),
  };
}

/** Whether a `sleep` with the arguments `actual` can be one of `sleeps`. */
export const matchesSleep = (sleeps: SleepArguments[], actual: SleepArguments): boolean =>
  sleeps.some((expected) => expected === undefined || actual === undefined || expected === actual);

const isSleepCall = ({ program }: Call): boolean => program === 'sleep';

const getSleepArguments = ({ args }: Call): SleepArguments =>
  args.every(({ isKnown }) => isKnown) ? args.map(({ value }) => value).join(' ') : undefined;

/** Whether the call runs shell code that is not in the command's text, in a process that looks like the command's shell. */
const runsUnseenCode = ({ program, name }: Call): boolean =>
  /^(?:source|\.|eval|(?:ba|da|z|k|a)?sh)$/.test(program) || name?.isKnown === false;
