import type { Call } from '../syntax/steps.js';
import { type CallPattern, getOperandValues } from './call-pattern.js';

export interface EndlessProgram {
  role: 'server' | 'follower';
  /** Inferred from a naming convention, such as `npm start`. Sufficient for advice, but not for sending a signal. */
  isHeuristic?: boolean;
  /** Some healthy uses end by themselves, so it is not denied and gets no `timeout`. Defaults to `isHeuristic`. */
  mayEnd?: boolean;
  /** It may be a stdio server, which exits at the end of the input that it is given. */
  mayUseStdio?: boolean;
  /** If true, a pipe reader that exits, such as `head`, terminates the program. */
  writesContinuously?: boolean;
  /** Advice on how to make the command terminate. */
  alternative?: string;
}

export type EndlessPattern = CallPattern & EndlessProgram;

export const PACKAGE_MANAGERS = 'npm pnpm yarn bun';
export const CONTAINERS = 'docker podman nerdctl';
export const COMPOSE = 'docker-compose podman-compose';
export const KUBECTL = 'kubectl oc k';

/** Matches a task runner whose script or task name matches `name`. */
export const createTaskPattern = (name: RegExp): Partial<CallPattern> => ({
  operand: name,
  when: (call) => name.test(getTaskName(call)),
});

/** `dev` in `npm run dev` and in `yarn workspace web dev`. */
export function getTaskName(call: Call): string {
  const words = getOperandValues(call).filter((word) => !word.includes('='));
  const rest = words[0] === 'workspace' ? words.slice(2) : words;
  const runIndex = rest.slice(0, 2).findIndex((word) => /^(run|run-script|task)$/.test(word));
  return rest[runIndex + 1] ?? '';
}
