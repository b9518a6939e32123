// Details of single processes, read on demand. A result is empty or `undefined` if the system does not expose it.
import { runLsof } from './lsof.js';
import { hasProcfs, listProc, readProc, readProcLink } from './procfs.js';
import { readTcpSockets, readUnixSocketPeers } from './sockets.js';
import { readThreadStates } from './thread-state.js';

export { readEnvironment } from './environment.js';

export interface OpenFile {
  fd: number;
  /** A path (also of a file that has been deleted), or a name such as `pipe:[4026]` or `socket:[4027]`. */
  target: string;
  writable: boolean;
}

/** All open files of `pid`, or only those of `selectedFds`. */
export function listOpenFiles(pid: number, selectedFds?: number[]): OpenFile[] {
  if (!hasProcfs()) {
    const files = runLsof([pid]).filter(({ fd }) => /^\d+$/.test(fd) && (selectedFds?.includes(Number(fd)) ?? true));
    return files.map(({ fd, name, access }) => ({ fd: Number(fd), target: name, writable: /[wu]/.test(access) }));
  }
  return listDescriptors(pid, selectedFds).map((file) => ({ ...file, writable: getAccessMode(pid, file.fd) > 0 }));
}

/** TCP ports in ascending order. A process that listens on none has no entry. */
export function getListeningPorts(pids: number[]): Map<number, number[]> {
  const ports = new Map<number, number[]>();
  for (const { pid, port } of listTcpPorts(pids, 'LISTEN')) ports.getOrInsert(pid, []).push(port);
  return new Map([...ports].map(([pid, list]) => [pid, [...new Set(list)].sort((a, b) => a - b)]));
}

/** Whether it has an established TCP connection. */
export const hasConnections = (pid: number): boolean => listTcpPorts([pid], 'ESTABLISHED').length > 0;

export interface HeldChannel {
  /** The holder's descriptor. */
  fd: number;
  kind: 'pipe' | 'socket';
  readerPid: number;
}

/** The pipes and socket pairs that `holderPid` can write to and whose other end is open in one of `readerPids`. */
export function findHeldChannels(holderPid: number, readerPids: number[]): HeldChannel[] {
  const writableChannels = listOpenFiles(holderPid).filter(
    ({ target, writable }) => writable && /^(pipe|socket):/.test(target),
  );
  if (writableChannels.length === 0) return [];
  const readers = new Map<string, number>();
  for (const pid of readerPids.filter((reader) => reader !== holderPid)) {
    for (const { fd, target } of listDescriptors(pid)) {
      const canRead = target.startsWith('socket:') || (target.startsWith('pipe:') && getAccessMode(pid, fd) === 0);
      if (canRead && !readers.has(target)) readers.set(target, pid);
    }
  }
  const peers = writableChannels.some(({ target }) => target.startsWith('socket:')) ? readUnixSocketPeers() : undefined;
  return writableChannels.flatMap(({ fd, target }) => {
    // Both ends of a pipe have one name. Those of a socket pair have two, which /proc does not link.
    const kind = target.startsWith('pipe:') ? 'pipe' : 'socket';
    const readerPid = readers.get(kind === 'pipe' ? target : (peers?.get(target) ?? ''));
    return readerPid === undefined ? [] : [{ fd, kind, readerPid }];
  });
}

/** Bytes written to files, pipes and terminals by the process and its reaped children. */
export const getBytesWritten = (pid: number): number | undefined => readIoCounter(pid, 'wchar');
export const getBytesRead = (pid: number): number | undefined => readIoCounter(pid, 'rchar');

function readIoCounter(pid: number, name: string): number | undefined {
  const count = new RegExp(`^${name}: (\\d+)`, 'm').exec(readProc(`${pid}/io`))?.[1];
  return count === undefined ? undefined : Number(count);
}

export function getWorkingDirectory(pid: number): string | undefined {
  return hasProcfs() ? readLinkTarget(`${pid}/cwd`) || undefined : runLsof([pid], '-d', 'cwd')[0]?.name;
}

/** A field of /proc/PID/fdinfo/FD, such as `pos`. */
export const readDescriptorField = (pid: number, fd: number, name: string): string | undefined =>
  new RegExp(`^${name}:\\s+(.*)`, 'm').exec(readProc(`${pid}/fdinfo/${fd}`))?.[1];

const EPOLLIN = 1;

/** The descriptors that the epoll instance `epollFd` monitors for input. */
export const listPolledDescriptors = (pid: number, epollFd: number): number[] =>
  [...readProc(`${pid}/fdinfo/${epollFd}`).matchAll(/^tfd: +(\d+) events: +(\w+)/gm)].flatMap(([, fd, events]) =>
    Number(`0x${events}`) & EPOLLIN ? Number(fd) : [],
  );

/** True if a thread is blocked in reading stdin, or an event loop waits for it. */
export function isReadingStdin(pid: number): boolean | undefined {
  const files = listDescriptors(pid);
  const stdin = files.find(({ fd }) => fd === 0)?.target;
  if (stdin === undefined) return undefined;
  // Runtimes often read a duplicate of descriptor 0.
  const stdinFds = files.filter(({ target }) => target === stdin).map(({ fd }) => fd);
  const polledFds = files.flatMap(({ fd, target }) =>
    target === 'anon_inode:[eventpoll]' ? listPolledDescriptors(pid, fd) : [],
  );
  if (polledFds.some((fd) => stdinFds.includes(fd))) return true;
  const threads = readThreadStates(pid);
  if (threads.length === 0) return undefined;
  return threads.some((thread) => thread.kind === 'read' && stdinFds.includes(thread.fd));
}

function listTcpPorts(pids: number[], state: 'LISTEN' | 'ESTABLISHED'): { pid: number; port: number }[] {
  if (!hasProcfs()) {
    const sockets = runLsof(pids, '-iTCP', `-sTCP:${state}`);
    return sockets.map(({ pid, name }) => ({ pid, port: Number(/:(\d+)(?:->|$)/.exec(name)?.[1]) }));
  }
  const byNamespace = new Map<string, Map<string, number>>();
  return pids.flatMap((pid) => {
    const sockets = listDescriptors(pid).filter(({ target }) => target.startsWith('socket:'));
    if (sockets.length === 0) return [];
    const namespace = readProcLink(`${pid}/ns/net`);
    const ports = byNamespace.get(namespace) ?? readTcpSockets(pid, state);
    byNamespace.set(namespace, ports);
    return sockets.flatMap(({ target }) => ports.get(target) ?? []).map((port) => ({ pid, port }));
  });
}

function listDescriptors(pid: number, fds = listProc(`${pid}/fd`)): { fd: number; target: string }[] {
  const files = fds.map((fd) => ({ fd, target: readLinkTarget(`${pid}/fd/${fd}`) }));
  return files.filter(({ target }) => target !== '');
}

const readLinkTarget = (path: string): string => readProcLink(path).replace(/ \(deleted\)$/, '');

/** 0 for reading, 1 for writing, 2 for both. */
function getAccessMode(pid: number, fd: number): number {
  return Number.parseInt(/^flags:\s+(\d+)/m.exec(readProc(`${pid}/fdinfo/${fd}`))?.[1] ?? '0', 8) & 3;
}
