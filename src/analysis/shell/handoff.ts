// A program that succeeds may have passed its work to a queue, a daemon or tmux.
import { getWrittenPaths } from './files.js';
import { parseCommand } from './parse-command.js';
import { isReadOnlyCall } from './programs/read-only-programs.js';
import { getBaseName } from './syntax/paths.js';
import { type Call, collectCalls, collectSteps, type Step } from './syntax/steps.js';

const FILE_UTILITIES = /^(?:rm|mkdir|touch|truncate|chmod|tee|kill|pkill)$/;
/** These fail only to pass on the status of an earlier call. */
const STATUS_PRESERVING = /^(?:|echo|printf|touch|tee|date|sleep|exit|return|wait|true|:)$/;

export const mayHandOffWork = (call: Call): boolean => !isReadOnlyCall(call) && !FILE_UTILITIES.test(call.program);

/** Whether `command` runs any program that can hand off work. True if it does not parse. */
export function mayCommandHandOffWork(command: string): boolean {
  const parsed = parseCommand(command);
  return parsed.kind !== 'parsed' || collectCalls(parsed.root).some(mayHandOffWork);
}

/** Whether `command` can fail although the last program that writes `fileName` succeeded: `submit > log && notify`. */
export function mayFailAfterWriter(command: string, fileName: string): boolean {
  const parsed = parseCommand(command);
  if (parsed.kind !== 'parsed') return true;
  const writesFile = (step: Step): boolean => getWrittenPaths([step]).some((path) => getBaseName(path) === fileName);
  const writer = parsed.steps
    .filter(writesFile)
    .map((step) => (step.parent?.kind === 'pipeline' ? step.parent : step))
    .findLast((step) => collectCalls(step).some(mayHandOffWork));
  if (!writer) return false;
  const later = parsed.steps.slice(parsed.steps.indexOf(writer) + collectSteps(writer).length);
  return later.some((step) => step.kind === 'call' && !STATUS_PRESERVING.test(step.program));
}
