import { createRequire } from 'node:module';
import { hasProcfs } from './procfs.js';

/** The Linux calls that Node lacks. Each returns a negative number on failure. */
export interface Syscalls {
  becomeSubreaper(): number;
  disableCoreDump(): number;
  setsid(): number;
  /** Collects a child's exit status if it has one, and never waits. */
  reap(pid: number): number;
  pipe(fds: Int32Array): number;
  pidfdOpen(pid: number): number;
  pidfdSignal(pidfd: number, signal: number): number;
  /** Fills a `struct pidfd_info`. */
  pidfdInfo(pidfd: number, info: Buffer): number;
  openSocketDiagnostics(): number;
}

let cached: { calls?: Syscalls } | undefined;

/** `undefined` off Linux, without the optional package koffi, or when `STUCKWATCH_FALLBACK` is `markers` or `ps`. */
export function loadSyscalls(): Syscalls | undefined {
  if (!hasProcfs() || process.env.STUCKWATCH_FALLBACK === 'markers') return undefined;
  try {
    cached ??= { calls: bindSyscalls() };
  } catch {
    cached = {};
  }
  return cached.calls;
}

const PR_SET_CHILD_SUBREAPER = 36;
const PR_SET_DUMPABLE = 4;
const WNOHANG = 1;
const CLOEXEC = 0o2000000;
const AF_NETLINK = 16;
const SOCK_DGRAM = 2;
const NETLINK_SOCK_DIAG = 4;
const PIDFD_GET_INFO = 0xc040ff0b;
// Called by number, which is the same on all architectures, because only recent C libraries wrap them.
const SYS_PIDFD_SEND_SIGNAL = 424;
const SYS_PIDFD_OPEN = 434;

function bindSyscalls(): Syscalls {
  const koffi: typeof import('koffi') = createRequire(import.meta.url)('koffi');
  const libc = koffi.load(null);
  const prctl = libc.func('int prctl(int, long, long, long, long)');
  const syscall = libc.func('long syscall(long, long, long, long, long)');
  const waitpid = libc.func('int waitpid(int, void *, int)');
  const pipe2 = libc.func('int pipe2(void *, int)');
  const ioctl = libc.func('int ioctl(int, unsigned long, void *)');
  const socket = libc.func('int socket(int, int, int)');
  return {
    becomeSubreaper: () => prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
    disableCoreDump: () => prctl(PR_SET_DUMPABLE, 0, 0, 0, 0),
    setsid: libc.func('int setsid()'),
    reap: (pid) => waitpid(pid, null, WNOHANG),
    pipe: (fds) => pipe2(fds, CLOEXEC),
    pidfdOpen: (pid) => syscall(SYS_PIDFD_OPEN, pid, 0, 0, 0),
    pidfdSignal: (pidfd, signal) => syscall(SYS_PIDFD_SEND_SIGNAL, pidfd, signal, 0, 0),
    pidfdInfo: (pidfd, info) => ioctl(pidfd, PIDFD_GET_INFO, info),
    openSocketDiagnostics: () => socket(AF_NETLINK, SOCK_DGRAM | CLOEXEC, NETLINK_SOCK_DIAG),
  };
}
