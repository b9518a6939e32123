import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { getCommandFacts, getOriginId } from '../../../analysis/session/operations.js';
import type { Operation } from '../../../analysis/session/state.js';
import { mayCommandHandOffWork, mayFailAfterWriter } from '../../../analysis/shell/handoff.js';
import { expandHome } from '../inside-wait.js';
import { type ExitInterval, listCommands } from '../job-exits.js';
import type { TargetState, WaitContext } from './proof.js';

/** Time for the rest of a pipeline to write out a failed program's last output. */
const OUTPUT_DRAIN_MS = 1000;

/**
 * Proves that the background writers of `writtenPath` have failed, and that no command which succeeded can have handed
 * the work to something outside the run. The caller checks that no live process can write the file.
 */
export function proveProducerFailed(writtenPath: string, context: WaitContext): TargetState | undefined {
  const { session, waiter, locator } = context;
  const path = locator.resolvePath(writtenPath);
  if (path === undefined) return undefined;
  const fileName = basename(path);
  const commands = listCommands(session)
    .map(({ operation }) => operation)
    .sort((a, b) => (a.at ?? 0) - (b.at ?? 0));
  const mentioning = commands.filter(
    (operation) => operation.command?.includes(fileName) || wasSeenWriting(operation, path, context),
  );
  const failures = new Map(mentioning.map((operation) => [operation, findFailure(operation, path, commands, context)]));
  const producer = mentioning.findLast((operation) => failures.get(operation));
  const failure = producer && failures.get(producer);
  if (!producer || !failure) return undefined;

  const mayHaveHandedOff = (operation: Operation): boolean => {
    if (failures.get(operation)) return false;
    const isRetry = (operation.at ?? 0) > Math.max(failure.earliestAt, producer.at ?? 0);
    if (getOriginId(operation) === getOriginId(waiter))
      return context.mayFollowWork || ((isRetry || writesFile(waiter, fileName)) && !!locator.layout?.hasEarlierWork);
    // A later run of the same command replaces an earlier one.
    const isReplaced =
      operation.command === producer.command && commands.indexOf(operation) < commands.indexOf(producer);
    return !isReplaced && (isRetry || failures.has(operation)) && mayCommandHandOffWork(operation.command as string);
  };
  if (commands.some(mayHaveHandedOff) || getModifiedAt(path) > failure.latestAt + OUTPUT_DRAIN_MS) return undefined;
  const location = producer.line === undefined ? '' : ` (line ${producer.line})`;
  const proof = `the producer of ${writtenPath}${location} has failed, and nothing else writes it`;
  return { state: 'final', proof, finalAt: failure.latestAt };
}

/** When `work` failed, if it wrote `path` in the background. A foreground `echo pending > status` only prepares a file. */
function findFailure(
  operation: Operation,
  path: string,
  commands: Operation[],
  context: WaitContext,
): ExitInterval | undefined {
  const facts = getCommandFacts(operation);
  const isTarget = (written: string): boolean =>
    basename(written) === basename(path) &&
    getRealPath(resolveWrite(written, operation, commands, context)) === getRealPath(path);
  const isNamed = facts?.writes.some(isTarget) === true;
  if (!isNamed && !wasSeenWriting(operation, path, context)) return undefined;
  const jobs = facts?.detached.filter((job) => !isNamed || job.writes.some(isTarget)) ?? [];
  if (jobs.length > 0) {
    const failures = jobs.map((job) =>
      mayFailAfterWriter(job.text, basename(path))
        ? undefined
        : context.jobExits.findFailure(context.session, operation, job),
    );
    return failures.includes(undefined) ? undefined : failures.at(-1);
  }
  if (operation.form !== 'task' || operation.end?.at === undefined) return undefined;
  const hasFailed =
    operation.end.status === 'failed' || operation.end.status === 'killed' || operation.end.status === 'stopped';
  if (!hasFailed || mayFailAfterWriter(operation.command as string, basename(path))) return undefined;
  return { earliestAt: operation.end.at, latestAt: operation.end.at };
}

/** A tool's shell may keep its directory between calls. With no `cd` in between, `work` started where the waiter did. */
function resolveWrite(written: string, operation: Operation, commands: Operation[], context: WaitContext): string {
  const changesDirectory = (each: Operation): boolean =>
    getOriginId(each) !== getOriginId(context.waiter) && /\b(?:cd|pushd|popd)\b/.test(each.command ?? '');
  const hasSameDirectory = !commands.slice(commands.indexOf(operation)).some(changesDirectory);
  const path = hasSameDirectory ? context.locator.resolvePath(written) : undefined;
  return path ?? resolve(context.session.cwd ?? '.', expandHome(written));
}

const wasSeenWriting = (operation: Operation, path: string, { seenWriters }: WaitContext): boolean =>
  seenWriters.get(path)?.has(getOriginId(operation)) === true;

const writesFile = (operation: Operation, fileName: string): boolean =>
  !!getCommandFacts(operation)?.writes.some((path) => basename(path) === fileName);

/** Resolves the symbolic links in the directory of a file that may not exist. */
export function getRealPath(path: string): string {
  try {
    return join(realpathSync(dirname(path)), basename(path));
  } catch {
    return path;
  }
}

function getModifiedAt(path: string): number {
  try {
    return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  } catch {
    return Infinity;
  }
}
