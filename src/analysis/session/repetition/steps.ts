import type { CallEnded, CallStarted } from '../../../core/events.js';
import { isNoOpCommand, mayBeNoOp } from '../../shell/no-op-command.js';
import { getReadOnlyFacts } from '../operations.js';
import type { Call } from '../state.js';
import type { Step, StepSubject } from './state.js';

/** The parts of a command that vary between polls and do not affect the result: sleep durations and comments. */
const INCIDENTAL_TEXT = /(?<=\bsleep) +[\d.]+[smh]?|(?:^|\s)#[^\n'"]*$/gm;
/** Durations and clock times, as test runners print them: `1.52s`, `31 ms`, `duration_ms: 4.2`, `12:04:59`. */
const TIMINGS = /\b\d{1,9}(?:\.\d{1,9} ?(?:m?s|sec|seconds)| ?ms)\b|duration_ms:? [\d.]+|\d\d:\d\d:\d\d(?:\.\d+)?/g;
/** A longer command is compared verbatim: it may write a file that contains such text. */
const MAX_POLL_COMMAND_LENGTH = 300;

/** The recent step that `subject` with `result` repeats, if any. */
export function findRepeatedStep(steps: readonly Step[], subject: StepSubject, result?: CallEnded): Step | undefined {
  if (subject.form === 'message')
    return steps.find((step) => step.subject.form === 'message' && step.subject.text === subject.text);
  let hasOtherResult = false;
  for (const step of steps.toReversed()) {
    if (step.subject.form !== 'call') continue;
    if (areNoOps(step.subject, subject)) return step;
    if (!isSameCall(step.subject.event, subject.event)) continue;
    // A poll's answer that returns to an earlier value has still changed.
    if (haveSameResult(step.result, result)) return hasOtherResult && isReadOnly(subject) ? undefined : step;
    hasOtherResult = true;
  }
  return undefined;
}

/** True if `call` has the arguments of one of `steps`, so that it is a repeat unless its result is new. */
export const mayRepeatStep = (steps: readonly Step[], call: Call): boolean =>
  steps.some(
    ({ subject }) => subject.form === 'call' && (isSameCall(subject.event, call.event) || areNoOps(subject, call)),
  );

export const haveSameArguments = (a: CallStarted, b: CallStarted): boolean =>
  a.signature === b.signature && a.fullSignature?.() === b.fullSignature?.();

export const isReadOnly = (call: Call): boolean =>
  call.event.kind === 'shell' ? getReadOnlyFacts(call) !== undefined : call.event.kind !== 'other';

/** The prefilter goes first for both, so that a single `echo` among other commands is not parsed. */
export const areNoOps = (a: Call, b: Call): boolean => mayDoNothing(a) && mayDoNothing(b) && isNoOp(a) && isNoOp(b);

const mayDoNothing = ({ event, command }: Call): boolean =>
  event.kind === 'sleep' || (command !== undefined && !event.background && mayBeNoOp(command));

const noOpCache = new WeakMap<Call, boolean>();
const isNoOp = (call: Call): boolean =>
  noOpCache.getOrInsertComputed(call, ({ command }) => command === undefined || isNoOpCommand(command));

/** Polls of one task are equal regardless of their timeouts. */
function isSameCall(a: CallStarted, b: CallStarted): boolean {
  if (a.tool !== b.tool) return false;
  if (a.kind === 'poll' && a.taskId !== undefined) return a.taskId === b.taskId;
  if (haveSameArguments(a, b)) return true;
  return hasIncidentalText(a.command) && hasIncidentalText(b.command) && normalize(a.command) === normalize(b.command);
}

const hasIncidentalText = (command: string | undefined): command is string =>
  command !== undefined && command.length <= MAX_POLL_COMMAND_LENGTH && /sleep|#/.test(command);

const normalize = (command: string): string => command.replace(INCIDENTAL_TEXT, '');

/** The timings of a command that succeeds may be its purpose, as in a benchmark. */
function haveSameResult(a: CallEnded | undefined, b: CallEnded | undefined): boolean {
  if (!a || !b || a.outcome !== b.outcome) return false;
  const [textA, textB] = [a.digest(), b.digest()];
  return textA === textB || (a.outcome !== 'ok' && textA.replace(TIMINGS, '') === textB.replace(TIMINGS, ''));
}
