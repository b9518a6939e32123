import type { ReadOnlyCommandFacts } from '../../core/command.js';
import { getReadPaths, writesFiles } from './files.js';
import { findDefiniteBlockers, getDeclaredDurationMs } from './lifetime.js';
import { parseCommand } from './parse-command.js';
import { isReadOnlyCall } from './programs/read-only-programs.js';
import type { Step } from './syntax/steps.js';

/** The paths and sleep time of `command` if it terminates and only sleeps and reads. Never throws. */
export function computeReadOnlyFacts(command: string): ReadOnlyCommandFacts | undefined {
  const parsed = parseCommand(command);
  if (parsed.kind === 'unknown' || !parsed.steps.every(isReadOnlyStep) || findDefiniteBlockers(parsed.root).length > 0)
    return undefined;
  return { reads: getReadPaths(parsed.steps), sleepMs: getDeclaredDurationMs(parsed.root) || 0 };
}

const isReadOnlyStep = (step: Step): boolean =>
  step.kind !== 'job' && (step.kind !== 'call' || isReadOnlyCall(step)) && !writesFiles(step);
