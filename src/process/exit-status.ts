// Exit statuses of processes that Node did not spawn.
import { closeSync } from 'node:fs';
import { constants } from 'node:os';
import type { ExitStatus } from './owned-process.js';
import { loadSyscalls } from './syscalls.js';
import { isAlive, type ProcessIdentity, readZombie } from './table.js';

const PIDFD_INFO_EXIT = 8;

export function parseWaitStatus(status: number): ExitStatus {
  const number = status & 0x7f;
  const signal = Object.entries(constants.signals).find(([, value]) => value === number)?.[0] as NodeJS.Signals;
  return signal ? { code: null, signal } : { code: number ? 128 + number : status >> 8, signal: null };
}

const openPidfds = new FinalizationRegistry<number>(closeSync);

/** Reads the exit status of another parent's child. It must be created while that process is alive. */
export class ExitStatusReader {
  readonly #target: ProcessIdentity;
  #pidfd: number;

  constructor(target: ProcessIdentity) {
    this.#target = target;
    this.#pidfd = loadSyscalls()?.pidfdOpen(target.pid) ?? -1;
    if (this.#pidfd >= 0) openPidfds.register(this, this.#pidfd, this);
    // The pid may have been reused before the pidfd was opened.
    if (!isAlive(target)) this.close();
  }

  /** `undefined` while the process runs. Once it is reaped, only Linux 6.15 and later keep its status. */
  read(): ExitStatus | undefined {
    const zombie = readZombie(this.#target.pid);
    if (zombie?.startTime === this.#target.startTime) return parseWaitStatus(zombie.waitStatus);
    const info = Buffer.alloc(64);
    info[0] = PIDFD_INFO_EXIT;
    if (this.#pidfd < 0 || loadSyscalls()?.pidfdInfo(this.#pidfd, info) !== 0) return undefined;
    return info.readUInt8(0) & PIDFD_INFO_EXIT ? parseWaitStatus(info.readInt32LE(60)) : undefined;
  }

  close(): void {
    if (openPidfds.unregister(this)) closeSync(this.#pidfd);
    this.#pidfd = -1;
  }
}
