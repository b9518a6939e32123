// What the other processes of a run mean for a wait. Work in progress resets `--max-wait`; any possible writer prevents a proof.

import { getCommandFacts, getReadOnlyFacts, isOpenEnded, isWatcher } from '../../analysis/session/operations.js';
import type { Operation } from '../../analysis/session/state.js';
import { listOpenFiles } from '../../process/inspect.js';
import { readProc } from '../../process/procfs.js';
import type { ProcessInfo } from '../../process/table.js';
import type { ProcessGroup } from './attribution.js';
import { getDirectSleeps, hasSubshell } from './inside-wait.js';
import { getInlineScript, getProgramName, isShellOrWaitUtility, isSleep } from './process-kinds.js';
import type { ObserverContext } from './proofs/proof.js';

/** All groups of the run except `waiter` and the agent's polls. Includes jobs that `waiter` itself detached. */
export function getOtherGroups(
  { attribution }: ObserverContext,
  waiter: Operation,
  members: ProcessInfo[],
): ProcessGroup[] {
  const isPoll = (operation: Operation): boolean =>
    operation.form === 'call' && getReadOnlyFacts(operation) !== undefined;
  const running = [...attribution.running].flatMap(([operation, each]) =>
    operation.id === waiter.id || isPoll(operation) ? [] : { operation, members: each },
  );
  const detaches = (getCommandFacts(waiter)?.detached.length ?? 0) > 0;
  const hasJob =
    detaches && (!members.every(isShellOrWaitUtility) || getDirectSleeps(members).length > 1 || hasSubshell(members));
  return [...running, ...attribution.orphans, ...(hasJob ? [{ operation: waiter, members }] : [])];
}

/** Anything that may be heading for an end: not another wait, and not a server or a daemon with nothing to do. */
export function isAtWork(context: ObserverContext, group: ProcessGroup): boolean {
  const { operation, members } = group;
  const facts = operation && getCommandFacts(operation);
  if (!mayWrite(group) || isIdleDaemon(context, group) || context.detailCache.getIdlePorts(members).length > 0)
    return false;
  const isRunning = operation !== undefined && context.attribution.running.get(operation) === members;
  if (isRunning && operation.observedWait) return false;
  if (isRunning && isOpenEnded(operation) && facts?.detached.length === 0)
    return facts.workers.length > 0 && !members.every(isShellOrWaitUtility);
  return !hasOnlyEndlessJobs(operation);
}

/** False only for a `sleep` with no shell to go on after it, and for a wait that does nothing else. */
export function mayWrite({ operation, members }: ProcessGroup): boolean {
  if (members.every(isSleep)) return false;
  const facts = operation && isWatcher(operation) ? getCommandFacts(operation) : undefined;
  return !(
    facts &&
    facts.workers.length + facts.writes.length + facts.detached.length === 0 &&
    members.every(isShellOrWaitUtility)
  );
}

/**
 * Whether the group only waits for clients, as ssh-agent, an empty tmux server or a development server do. Being quiet
 * is not enough: a producer that sleeps or waits for the network is quiet too.
 */
export function isIdleDaemon({ detailCache }: ObserverContext, { operation, members }: ProcessGroup): boolean {
  if (!detailCache.areIdle(members)) return false;
  if (hasOnlyEndlessJobs(operation) && detailCache.getIdlePorts(members).length > 0) return true;
  const [top, ...descendants] = members;
  // A job that the model started with `&` may be a worker with a control socket, unless it detached itself.
  if (!top || (top.pid !== top.sid && operation && getCommandFacts(operation)?.detached.length !== 0)) return false;
  return descendants.every(isInteractiveShell) && listensOnUnixSocket(top.pid);
}

function hasOnlyEndlessJobs(operation: Operation | undefined): boolean {
  const jobs = (operation && getCommandFacts(operation)?.detached) ?? [];
  return jobs.length > 0 && jobs.every(({ lifetime }) => lifetime.kind === 'endless' || lifetime.kind === 'unbounded');
}

const isInteractiveShell = (entry: ProcessInfo): boolean =>
  entry.hasTerminal &&
  getProgramName(entry).endsWith('sh') &&
  isShellOrWaitUtility(entry) &&
  getInlineScript(entry) === undefined;

/** The `__SO_ACCEPTCON` flag in /proc/net/unix. */
const LISTENING_FLAGS = '00010000';

export function listensOnUnixSocket(pid: number): boolean {
  const sockets = new Set(listOpenFiles(pid).flatMap(({ target }) => /^socket:\[(\d+)]$/.exec(target)?.[1] ?? []));
  if (sockets.size === 0) return false;
  return readProc(`${pid}/net/unix`)
    .split('\n')
    .some((line) => {
      const [, , , flags, , , inode = ''] = line.split(/ +/);
      return flags === LISTENING_FLAGS && sockets.has(inode);
    });
}
