import { AnalysisBudget, MAX_CHARACTERS, UnanalyzableCommandError } from './syntax/limits.js';
import { readSource } from './syntax/read-step.js';
import { Scope, type SharedState } from './syntax/scope.js';
import { getChildren, type Step } from './syntax/steps.js';

export type ParsedCommand =
  /** `steps` is the whole tree in pre-order. */
  | { kind: 'parsed'; root: Step; steps: Step[] }
  /** `reason` completes "The command …". */
  | { kind: 'unknown'; reason: string };

// Two entries suffice: hazards and facts are requested consecutively, with only the replacement parsed in between.
const parseCache: { command: string; parsed: ParsedCommand }[] = [];

export function parseCommand(command: string): ParsedCommand {
  if (command.length > MAX_CHARACTERS)
    return { kind: 'unknown', reason: `is longer than ${MAX_CHARACTERS} characters` };
  const cached = parseCache.find((entry) => entry.command === command);
  if (cached) return cached.parsed;
  const parsed = parseUncached(command);
  if (parseCache.push({ command, parsed }) > 2) parseCache.shift();
  return parsed;
}

function parseUncached(command: string): ParsedCommand {
  const shared: SharedState = {
    budget: new AnalysisBudget(),
    functions: new Map(),
    activeNames: new Set(),
    files: new Map(),
    traps: [],
  };
  try {
    const root = readSource(new Scope(shared, { text: command }));
    if (root.kind === 'list') for (const readTrap of shared.traps) root.steps.push(readTrap());
    const steps: Step[] = [];
    linkSteps(root, steps);
    return { kind: 'parsed', root, steps };
  } catch (error) {
    if (error instanceof UnanalyzableCommandError) return { kind: 'unknown', reason: error.message };
    if (error instanceof RangeError) return { kind: 'unknown', reason: 'is nested too deeply' };
    throw error;
  }
}

function linkSteps(step: Step, steps: Step[]): void {
  steps.push(step);
  step.children = getChildren(step);
  for (const child of step.children) {
    child.parent = step;
    linkSteps(child, steps);
  }
}
