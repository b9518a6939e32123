import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { buildLaunchArguments, type InheritedState, StartError } from './launch.js';
import { createRunId, createRunVariable, getInheritedMarkers, parseJobMarker } from './markers.js';
import { listProc } from './procfs.js';
import { loadSyscalls } from './syscalls.js';
import { type ProcessIdentity, readProcess, readZombie, type Zombie } from './table.js';
import { createOwnedTree, listChildPids, type OwnedTree, type OwnershipRecord } from './tree.js';

export interface ExitStatus {
  code: number | null;
  signal: NodeJS.Signals | null;
}

/** `subreaper`: no process can leave the tree. `markers`: an orphan that clears its markers is not tracked. */
export type Containment = 'subreaper' | 'markers';

export interface SpawnOwnedOptions {
  argv: string[];
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  stdio: StdioOptions;
  /** Gives the command its own session and process group, so that its `kill 0` does not reach the caller. */
  detached?: boolean;
  keep?: RegExp[];
  runId?: string;
  inherited?: InheritedState;
  /** Called for each orphan that this process reaps as a subreaper. */
  onReap?(zombie: Zombie): void;
}

export interface OwnedProcess extends OwnedTree {
  pid: number;
  child: ChildProcess;
  ownership: OwnershipRecord;
  containment: Containment;
  /** Resolves on the command's exit, even if another process holds its output open. */
  exited: Promise<ExitStatus>;
}

/**
 * Starts a command and tracks all its descendants. Rejects with a StartError if it cannot start.
 *
 * Only for a dedicated process: it becomes a subreaper, and all its children count as the command's and are reaped
 * here. Start any other child through this function too, or synchronously.
 */
export async function spawnOwnedProcess(options: SpawnOwnedOptions): Promise<OwnedProcess> {
  const { argv, cwd = process.cwd(), stdio, detached, keep = [], runId = createRunId() } = options;
  const env = { ...(options.env ?? process.env), ...getInheritedMarkers(), ...createRunVariable(runId, keep) };
  const shellArguments = buildLaunchArguments(argv, cwd, env, runId, options.inherited);
  const self = readProcess(process.pid);
  if (!self) throw new Error('cannot read this process from the process table');
  const subreaper = enableSubreaper(options.onReap) ? toIdentity(self) : undefined;

  let child: ChildProcess;
  try {
    child = spawn('/bin/sh', shellArguments, { cwd, env, stdio, detached });
    if (child.pid === undefined) await once(child, 'spawn');
  } catch (error) {
    throw new StartError(`${argv[0]}: cannot start (${(error as NodeJS.ErrnoException).code})`, 126);
  }
  const pid = child.pid as number;
  spawnedByNode.add(pid);
  const exited = new Promise<ExitStatus>((resolve) => {
    child.once('exit', (code, signal) => {
      spawnedByNode.delete(pid);
      resolve({ code, signal });
    });
  });
  // A command that has already exited is given a start time that no later holder of its pid can have.
  const root = toIdentity(readProcess(pid) ?? { pid, startTime: self.startTime - 1 });
  const ownership: OwnershipRecord = { runId, root, argv, subreaper, jobId: parseJobMarker(process.env)?.id };
  return {
    ...createOwnedTree(ownership, keep),
    pid,
    child,
    ownership,
    containment: subreaper ? 'subreaper' : 'markers',
    exited,
  };
}

const toIdentity = ({ pid, startTime }: ProcessIdentity): ProcessIdentity => ({ pid, startTime });

// Reaping one of these pids would suppress Node's `exit` event.
const spawnedByNode = new Set<number>();

let reapListener: SpawnOwnedOptions['onReap'];

function enableSubreaper(onReap: SpawnOwnedOptions['onReap']): boolean {
  if (loadSyscalls()?.becomeSubreaper() !== 0) return false;
  reapListener = onReap;
  process.off('SIGCHLD', reapOrphans).on('SIGCHLD', reapOrphans);
  return true;
}

function reapOrphans(): void {
  // The list can skip a child while another exits, but that exit brings another SIGCHLD.
  for (const pid of listChildPids(process.pid) ?? listProc('')) {
    if (spawnedByNode.has(pid)) continue;
    const zombie = reapListener && readZombie(pid);
    if (loadSyscalls()?.reap(pid) === pid && zombie) reapListener?.(zombie);
  }
}
