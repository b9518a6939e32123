import { writesFiles } from './files.js';
import { parseCommand } from './parse-command.js';

const NO_OP_PROGRAMS = new Set(['echo', 'printf', 'true', ':', 'sleep', 'date', 'pwd', 'exit']);
const NO_OP_START = new RegExp(`^\\s*(?:#|$|(?:${[...NO_OP_PROGRAMS].join('|')})(?![\\w.-]))`);
const QUOTED_TEXT_OR_COMMENT = /"[^"]*"|'[^']*'|#.*/g;
const MAX_NO_OP_LENGTH = 500;

/** False if `command` is certainly not a no-op. Does not parse it. */
export const mayBeNoOp = (command: string): boolean =>
  command.length <= MAX_NO_OP_LENGTH &&
  NO_OP_START.test(command) &&
  command
    .replace(QUOTED_TEXT_OR_COMMENT, '')
    .split(/[;|\n]|&&/)
    .every((part) => NO_OP_START.test(part));

/** True if `command` neither changes nor inspects anything: it only sleeps, or prints its own text or the time. */
export function isNoOpCommand(command: string): boolean {
  const parsed = parseCommand(command);
  return (
    parsed.kind !== 'unknown' &&
    parsed.steps.every(
      (step) =>
        step.kind !== 'job' &&
        step.kind !== 'loop' &&
        !writesFiles(step) &&
        (step.kind !== 'call' || NO_OP_PROGRAMS.has(step.program)),
    )
  );
}
