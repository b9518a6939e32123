// What each thread of a process is blocked in. Reading /proc/PID/task/TID/syscall needs permission to trace the process.
import { listProc, readProc } from './procfs.js';

export type ThreadState =
  /** Blocked with no timeout on the descriptor `fd`. */
  | { kind: 'read' | 'write' | 'lock' | 'epoll'; fd: number }
  /** `poll`: blocked with no timeout on descriptors that procfs does not list. `parked`: on a child or another thread. */
  | { kind: 'poll' | 'parked' }
  /** `timed`: waiting for an event with a timeout. `active`: anything else, including a sleep. */
  | { kind: 'timed' | 'active' };

const F_SETLKW = 7;
const F_OFD_SETLKW = 38;

type Decoder = (args: number[]) => ThreadState;

const onDescriptor =
  (kind: 'read' | 'write' | 'lock' | 'epoll'): Decoder =>
  ([fd = -1]) => ({ kind, fd });
const decodePoll: Decoder = () => ({ kind: 'poll' });
const decodeParked: Decoder = () => ({ kind: 'parked' });
/** A set of one descriptor can only be descriptor 0. */
const decodeSelect: Decoder = ([count]) => (count === 1 ? { kind: 'read', fd: 0 } : { kind: 'poll' });
const decodeFcntl: Decoder = ([fd = -1, command]) =>
  command === F_SETLKW || command === F_OFD_SETLKW ? { kind: 'lock', fd } : { kind: 'active' };

/** The call has no timeout if its argument `index` is `infinite`: -1 for milliseconds, 0 for a null pointer. */
const withTimeout =
  (index: number, infinite: -1 | 0, decode: Decoder): Decoder =>
  (args) =>
    args[index] === infinite ? decode(args) : { kind: 'timed' };

/** The number on x86-64, and in the generic table of arm64, RISC-V and LoongArch. */
const SYSCALLS: Record<string, [number, number | undefined, Decoder]> = {
  read: [0, 63, onDescriptor('read')],
  readv: [19, 65, onDescriptor('read')],
  recvfrom: [45, 207, onDescriptor('read')],
  recvmsg: [47, 212, onDescriptor('read')],
  splice: [275, 76, onDescriptor('read')],
  write: [1, 64, onDescriptor('write')],
  writev: [20, 66, onDescriptor('write')],
  flock: [73, 32, onDescriptor('lock')],
  fcntl: [72, 25, decodeFcntl],
  poll: [7, undefined, withTimeout(2, -1, decodePoll)],
  ppoll: [271, 73, withTimeout(2, 0, decodePoll)],
  select: [23, undefined, withTimeout(4, 0, decodeSelect)],
  pselect6: [270, 72, withTimeout(4, 0, decodeSelect)],
  epoll_wait: [232, undefined, withTimeout(3, -1, onDescriptor('epoll'))],
  epoll_pwait: [281, 22, withTimeout(3, -1, onDescriptor('epoll'))],
  epoll_pwait2: [441, 441, withTimeout(3, 0, onDescriptor('epoll'))],
  futex: [202, 98, withTimeout(3, 0, decodeParked)],
  wait4: [61, 260, decodeParked],
  waitid: [247, 95, decodeParked],
};

function findDecoder(number: number): Decoder | undefined {
  const column = ({ x64: 0, arm64: 1, riscv64: 1, loong64: 1 } as Record<string, number>)[process.arch];
  return column === undefined ? undefined : Object.values(SYSCALLS).find((row) => row[column] === number)?.[2];
}

/** `undefined` if the thread has exited or cannot be traced. The id of the main thread is `pid`. */
export function readThreadState(pid: number, threadId = pid): ThreadState | undefined {
  const [number, ...words] = readProc(`${pid}/task/${threadId}/syscall`).trim().split(' ');
  if (!number) return undefined;
  const args = words.map((word) => (/^0x(?:f{8}){1,2}$/.test(word) ? -1 : Number(word)));
  return findDecoder(Number(number))?.(args) ?? { kind: 'active' };
}

export const readThreadStates = (pid: number): ThreadState[] =>
  listProc(`${pid}/task`).flatMap((threadId) => readThreadState(pid, threadId) ?? []);

const SIGALRM_BIT = 1n << 13n;
const SIGVTALRM_BIT = 1n << 25n;

/** True if a timer may interrupt a blocking call, as in `flock -w`. A cleanup handler catches SIGVTALRM as well. */
export function mayHaveAlarm(pid: number): boolean {
  const caught = BigInt(`0x${/^SigCgt:\s+(\w+)/m.exec(readProc(`${pid}/status`))?.[1] ?? 0}`);
  return (caught & (SIGALRM_BIT | SIGVTALRM_BIT)) === SIGALRM_BIT || readProc(`${pid}/timers`) !== '';
}
