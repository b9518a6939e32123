// What a sleeping process waits for, and which processes can end that wait.
import { listOpenFiles, listPolledDescriptors, type OpenFile, readDescriptorField } from './inspect.js';
import { readProc } from './procfs.js';
import { readUnixSocketPeers } from './sockets.js';
import type { ProcessInfo } from './table.js';
import { mayHaveAlarm, readThreadState, readThreadStates, type ThreadState } from './thread-state.js';

/** `target` is as in `OpenFile`. `channel`: a pipe or a socket other than stdin. `other`: a file, a timer, inotify. */
export interface Resource {
  kind: 'stdin' | 'terminal' | 'lock' | 'channel' | 'other';
  target: string;
}

export interface BlockedState {
  /** Empty if the process waits only for its children. */
  resources: Resource[];
  /** False if a secondary thread has a timeout, or if `resources` is inferred from the open descriptors. */
  isCertain: boolean;
}

export const isChannel = (target: string | undefined): boolean => /^(?:pipe|socket):/.test(target ?? '');
const isTerminal = (target: string): boolean => /^\/dev\/(?:tty|pts\/\d+)$/.test(target);
const isTerminalMaster = (target: string): boolean => /^\/dev\/(?:pts\/)?ptmx$/.test(target);
/** An event loop uses these to wake itself, and to learn of signals and of a child's exit. */
const INTERNAL_DESCRIPTOR = /^anon_inode:\[(?:eventfd|eventpoll|signalfd|pidfd|io_uring)]$/;

/** `undefined` if the process is running or will wake by itself, or if procfs does not tell. */
export function readBlockedState({ pid, state }: ProcessInfo): BlockedState | undefined {
  const mainKind = state === 'S' ? readThreadState(pid)?.kind : undefined;
  if (mainKind === undefined || mainKind === 'timed' || mainKind === 'active') return undefined;
  const threads = readThreadStates(pid);
  if (threads.some(({ kind }) => kind === 'active') || mayHaveAlarm(pid)) return undefined;
  const files = threads.every(({ kind }) => kind === 'parked') ? [] : listOpenFiles(pid);
  return {
    resources: threads.flatMap((thread) => listAwaitedResources(pid, thread, files)),
    isCertain: threads.every(({ kind }) => kind !== 'timed' && kind !== 'poll'),
  };
}

function listAwaitedResources(pid: number, thread: ThreadState, files: OpenFile[]): Resource[] {
  const stdin = files.find(({ fd }) => fd === 0)?.target;
  const toResource = ({ target }: OpenFile): Resource => {
    if (thread.kind === 'lock') return { kind: 'lock', target };
    if (isChannel(target)) return { kind: target === stdin && thread.kind !== 'write' ? 'stdin' : 'channel', target };
    if (!isTerminal(target) || thread.kind === 'write') return { kind: 'other', target };
    return { kind: 'terminal', target: target === '/dev/tty' ? getControllingTerminal(pid) : target };
  };
  const isSelfPipe = ({ target, writable }: OpenFile): boolean =>
    target.startsWith('pipe:') && files.some((file) => file.target === target && file.writable !== writable);
  const isExternal = (file: OpenFile): boolean => !INTERNAL_DESCRIPTOR.test(file.target) && !isSelfPipe(file);
  switch (thread.kind) {
    case 'read':
    case 'write':
    case 'lock':
      return files.filter(({ fd }) => fd === thread.fd).map(toResource);
    case 'epoll': {
      const polled = listPolledDescriptors(pid, thread.fd);
      return files.filter((file) => polled.includes(file.fd) && isExternal(file)).map(toResource);
    }
    case 'poll': {
      const isPollable = ({ fd, target }: OpenFile): boolean =>
        fd !== 1 && fd !== 2 && (isTerminal(target) || !target.startsWith('/'));
      return files.filter((file) => isPollable(file) && isExternal(file)).map(toResource);
    }
    default:
      return [];
  }
}

/** The device numbers of /dev/pts/N begin with major 136. */
const FIRST_PTS_DEVICE = 136 << 8;

function getControllingTerminal(pid: number): string {
  const index = Number(readProc(`${pid}/stat`).split(') ').at(-1)?.split(' ')[4]) - FIRST_PTS_DEVICE;
  return index >= 0 && index < 256 ? `/dev/pts/${index}` : '/dev/tty';
}

/** Those of `candidates` that hold the lock, the master side of the terminal, or the other end of the channel. */
export function findHolders({ kind, target }: Resource, candidates: readonly ProcessInfo[]): ProcessInfo[] {
  const peer = target.startsWith('socket:') ? readUnixSocketPeers().get(target) : target;
  const isHeld = (pid: number, file: OpenFile): boolean => {
    if (kind === 'terminal')
      return isTerminalMaster(file.target) && `/dev/pts/${readDescriptorField(pid, file.fd, 'tty-index')}` === target;
    if (file.target !== peer) return false;
    return kind === 'lock' ? readDescriptorField(pid, file.fd, 'lock') !== undefined : file.writable;
  };
  return candidates.filter(({ pid }) => listOpenFiles(pid).some((file) => isHeld(pid, file)));
}

/** True if the process acquired a lock on `path` itself, as opposed to inheriting the descriptor that holds it. */
export const hasAcquiredLock = (pid: number, path: string): boolean =>
  listOpenFiles(pid).some(
    ({ fd, target }) => target === path && readDescriptorField(pid, fd, 'lock')?.split(/\s+/)[4] === String(pid),
  );
