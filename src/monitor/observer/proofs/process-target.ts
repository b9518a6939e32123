import { computeCommandFacts } from '../../../analysis/shell/command-facts.js';
import { listAllProcesses, type ProcessInfo, readProcess, readZombie } from '../../../process/table.js';
import { compileSafePattern, isProcessSearch, matchesItself, matchesPattern } from '../probes.js';
import { getInlineScript } from '../process-kinds.js';
import { ALIVE, type Target, type TargetState, UNKNOWN, type WaitContext } from './proof.js';

/** The waiter's own processes, the agent and stuckwatch cannot exit before the wait ends. */
const outlivesWait = (pid: number, { members, rootPid }: WaitContext): boolean =>
  pid === rootPid || pid === process.pid || members.some((entry) => entry.pid === pid);

/** A pid that has gone proves nothing: the loop ends at its next test. */
export function checkPid({ pid }: Target<'pid'>, context: WaitContext): TargetState {
  if (readProcess(pid)) {
    if (!outlivesWait(pid, context)) return ALIVE;
    return { state: 'final', proof: `process ${pid} cannot exit before the wait does` };
  }
  // `kill -0` succeeds on a zombie. In a container, pid 1 is often a program that reaps nothing.
  if (readZombie(pid)?.ppid !== 1) return UNKNOWN;
  return { state: 'final', proof: `process ${pid} has exited, and its parent does not reap it` };
}

export function checkPattern({ source, ignoreCase }: Target<'pattern'>, context: WaitContext): TargetState {
  const pattern = compileSafePattern(source, ignoreCase);
  if (!pattern) return UNKNOWN;
  const isSelfMatch = matchesItself(pattern, context.members, context.session);
  // A loop on another pattern can end, and this wait with it, unless this wait also matches itself.
  const isWaiter = (entry: ProcessInfo): boolean =>
    isProcessSearch(entry) && (isSelfMatch || waitsOnPattern(entry, source));
  const matches = listAllProcesses().filter((entry) => matchesPattern(pattern, entry));
  const isOwnJob = (entry: ProcessInfo): boolean =>
    context.members.some(({ pid, waitRole }) => pid === entry.pid && !waitRole) && !isProcessSearch(entry);
  const target = matches.find((entry) => isOwnJob(entry) || !(outlivesWait(entry.pid, context) || isWaiter(entry)));
  if (target) return { state: 'alive', process: target };
  // With no match the loop ends at its next test, unless it finds short-lived processes that a sample misses.
  if (matches.length === 0) return UNKNOWN;
  return { state: 'final', proof: `only waiters match its pattern "${source}"` };
}

/** True for a shell that loops on `source` without a bound, and for a search program that such a shell runs. */
function waitsOnPattern(entry: ProcessInfo, source: string): boolean {
  const script = getInlineScript(entry);
  if (script === undefined) return true;
  return computeCommandFacts(script).waitsOn.some((target) => target.kind === 'pattern' && target.source === source);
}
