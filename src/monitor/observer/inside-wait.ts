import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, relative, resolve } from 'node:path';
import { getCommandFacts } from '../../analysis/session/operations.js';
import type { Operation, Session } from '../../analysis/session/state.js';
import type { Condition } from '../../analysis/shell/loop-condition.js';
import { getWaitLayout, matchesSleep, type WaitLayout } from '../../analysis/shell/wait-layout.js';
import { getWorkingDirectory } from '../../process/inspect.js';
import { getCommandLine, type ProcessInfo } from '../../process/table.js';
import { ConditionEvaluator } from './condition-evaluator.js';
import { compileSafePattern, matchesItself } from './probes.js';
import {
  containsWordSequence,
  getInlineScript,
  getProgramName,
  isShellOrWaitUtility,
  isSleep,
  type WaitMember,
} from './process-kinds.js';

export type WaitPosition =
  /** In the work before or after the wait. */
  | { kind: 'outside' }
  /**
   * Between two sleeps, or in one that may not be the loop's. This runs `--max-wait`, and supports no proof. `sleep` is
   * set if no finite part of the command can repeat it.
   */
  | { kind: 'unverified'; sleep?: ProcessInfo }
  /** The follower is running, and nothing else is. */
  | { kind: 'following' }
  /**
   * In a sleep of the loop, and running nothing else. `willRepeat`: the loop's test was evaluated, and fails to end it.
   * `isAmbiguous`: later code could run the same sleep, so this holds only if the test has never ended the loop.
   */
  | { kind: 'sleeping'; sleep: ProcessInfo; willRepeat: boolean; isAmbiguous: boolean };

const OUTSIDE: WaitPosition = { kind: 'outside' };
const UNVERIFIED: WaitPosition = { kind: 'unverified' };

/** Finds where a command with a loop or a follower is executing. */
export class WaitLocator {
  readonly layout: WaitLayout | undefined;
  readonly #operation: Operation;
  readonly #evaluator = new ConditionEvaluator();
  readonly #mayCallFunction: boolean;
  /** The working directory of the wait. A tool's shell keeps the `cd` of earlier calls, so the session's may differ. */
  #directory: string | undefined;
  #hasLeftLoop = false;

  constructor(operation: Operation) {
    this.#operation = operation;
    this.layout = getWaitLayout(operation.command ?? '');
    this.#mayCallFunction = !this.layout?.laterPrograms.every(isOnPath);
  }

  /** The absolute form of a path of the command. `undefined` for a relative one until the wait has been seen. */
  readonly resolvePath = (path: string): string | undefined => {
    const expanded = expandHome(path);
    if (isAbsolute(expanded)) return expanded;
    const waitDirectory = this.layout?.directory;
    if (this.#directory === undefined || waitDirectory === undefined || /^(?:[/~]|\.\.)/.test(waitDirectory))
      return undefined;
    return resolve(this.#directory, relative(waitDirectory, path));
  };

  /** `hasLiveProducer` skips the loop's test where the position is clear without it, as that rereads a growing log. */
  locate(session: Session, members: ProcessInfo[], hasLiveProducer: boolean): WaitPosition {
    const facts = getCommandFacts(this.#operation);
    if (facts?.lifetime.kind === 'endless') return this.#locateFollower(members, facts.lifetime.text);
    if (facts?.lifetime.kind !== 'unbounded') return UNVERIFIED;
    if (this.#hasLeftLoop) return OUTSIDE;
    const { layout } = this;
    const sleeps = getDirectSleeps(members);
    if (sleeps.length === 0)
      return facts.workers.length > 0 && !members.every(isShellOrWaitUtility) ? OUTSIDE : UNVERIFIED;
    if (!layout) return UNVERIFIED;
    const { loop } = facts.lifetime;
    const sleep = sleeps.find((entry) => isLoopSleep(entry, members, layout, loop));
    if (!sleep) return OUTSIDE;
    this.#directory ??= getWorkingDirectory(sleep.pid);

    // A script with no `#!` line runs in a fork of the command's shell.
    const isAmbiguous = layout.ambiguity !== 'none' || this.#mayCallFunction || hasSubshell(members);
    const condition: Condition = hasLiveProducer && !isAmbiguous ? { kind: 'unknown' } : layout.condition;
    const willRepeat = this.#evaluator.evaluate(condition, {
      resolvePath: this.resolvePath,
      isMatchCertain(source, ignoreCase) {
        const pattern = compileSafePattern(source, ignoreCase);
        return pattern !== undefined && matchesItself(pattern, members, session);
      },
    });
    // The loop ends at its next test, if it has not ended already.
    if (willRepeat === false) {
      this.#hasLeftLoop = isAmbiguous && layout.ambiguity !== 'before';
      return OUTSIDE;
    }
    const runsOnlyWait = sleeps.length === 1 && members.every(isShellOrWaitUtility);
    if (!runsOnlyWait || layout.ambiguity === 'before' || (isAmbiguous && !willRepeat)) {
      const isInOtherScript =
        !layout.isForked && members.some((entry) => entry.pid === sleep.ppid && isSubshell(entry, members));
      return layout.hasFiniteLookalike || isInOtherScript ? UNVERIFIED : { kind: 'unverified', sleep };
    }
    return { kind: 'sleeping', sleep, willRepeat: willRepeat === true, isAmbiguous };
  }

  #locateFollower(members: ProcessInfo[], text: string): WaitPosition {
    if (isOutsideEndlessPart(this.#operation, members)) return OUTSIDE;
    const follower = members.find((entry) => runsText(entry, text));
    // A follower in a process substitution outlives its reader, while the command goes on.
    if (getDirectSleeps(members).length > 0)
      return follower && getCommandFacts(this.#operation)?.workers.length ? OUTSIDE : UNVERIFIED;
    if (!follower || !members.every(isShellOrWaitUtility)) return UNVERIFIED;
    this.#directory ??= getWorkingDirectory(follower.pid);
    return { kind: 'following' };
  }
}

export const expandHome = (path: string): string => path.replace(/^~(?=\/)/, homedir());

/** For a follower or a server: whether the command is in the work around that, as `make && tail -f log` may be. */
export function isOutsideEndlessPart(operation: Operation, members: readonly ProcessInfo[]): boolean {
  const facts = getCommandFacts(operation);
  if (facts?.lifetime.kind !== 'endless' || facts.workers.length === 0) return false;
  const { text } = facts.lifetime;
  return !members.some((entry) => runsText(entry, text));
}

/** The `sleep` processes of the command itself, excluding those inside a script or a program that it runs. */
export function getDirectSleeps(members: readonly ProcessInfo[]): ProcessInfo[] {
  const isDirect = (entry: ProcessInfo): boolean => {
    const parent = members.find(({ pid }) => pid === entry.ppid);
    return !parent || (isShellOrWaitUtility(parent) && isDirect(parent));
  };
  return members.filter((entry) => isSleep(entry) && isDirect(entry));
}

/** A subshell has the same command line as its parent. */
export const isSubshell = (entry: ProcessInfo, members: readonly ProcessInfo[]): boolean =>
  members.some((parent) => parent.pid === entry.ppid && getCommandLine(parent) === getCommandLine(entry));

export const hasSubshell = (members: readonly ProcessInfo[]): boolean =>
  members.some((entry) => isSubshell(entry, members));

function isLoopSleep(sleep: ProcessInfo, members: WaitMember[], layout: WaitLayout, loop: string): boolean {
  if (!matchesSleep(layout.sleeps, sleep.argv.slice(1).join(' '))) return false;
  const shell = members.find(({ pid }) => pid === sleep.ppid);
  if (!shell || shell.waitRole === 'script' || layout.isNested || !getProgramName(shell).endsWith('sh')) return true;
  const script = getInlineScript(shell);
  // A shell that reads its stdin is the command's own only if it is the topmost process.
  return script === undefined ? !members.some(({ pid }) => pid === shell.ppid) : containsWordSequence(script, loop);
}

const runsText = (entry: ProcessInfo, text: string): boolean =>
  entry.argv.length > 0 && containsWordSequence(text, [getProgramName(entry), ...entry.argv.slice(1)].join(' '));

const isOnPath = (program: string): boolean =>
  (process.env.PATH ?? '').split(delimiter).some((directory) => existsSync(join(directory, program)));
