import {
  getBytesWritten,
  getListeningPorts,
  hasConnections,
  listOpenFiles,
  type OpenFile,
} from '../../process/inspect.js';
import { getIdentityKey, type ProcessInfo } from '../../process/table.js';

/** A process with no activity for this long is idle. */
const IDLE_THRESHOLD_MS = 2000;
/** An idle server still uses CPU for timers and garbage collection. */
const MAX_IDLE_CPU_RATIO = 0.03;
const PORTS_TTL_MS = 2000;

interface ProcessDetails {
  stdioTargets?: string[];
  cpuMs: number;
  writtenBytes: number | undefined;
  measuredAt: number;
  lastActiveAt: number;
  ports?: { list: number[]; at: number };
}

/** Caches details of live processes. Reading /proc dominates the cost of a sample, so each is read on demand. */
export class ProcessDetailCache {
  #details = new Map<string, ProcessDetails>();
  #now = 0;

  /** Drops the entries of processes that are not in `table`. */
  beginSample(table: readonly ProcessInfo[], now: number): void {
    const previousDetails = this.#details;
    this.#now = now;
    this.#details = new Map(
      table.map((entry) => [
        getIdentityKey(entry),
        previousDetails.get(getIdentityKey(entry)) ?? this.#createDetails(entry),
      ]),
    );
  }

  /** For the final sample, which must not use cached ports. */
  clearPorts(): void {
    for (const details of this.#details.values()) delete details.ports;
  }

  /** The targets of descriptors 0 to 2. Cached once the process is old enough to have redirected them. */
  getStandardFiles(entry: ProcessInfo): string[] {
    const details = this.#getDetails(entry);
    if (details.stdioTargets) return details.stdioTargets;
    const files: OpenFile[] = listOpenFiles(entry.pid);
    const targets = [0, 1, 2].map((fd) => files.find((file) => file.fd === fd)?.target ?? '');
    if (this.#now - entry.startedAt > 200) details.stdioTargets = targets;
    return targets;
  }

  /** True if no process in `entries` has used CPU or written within `IDLE_THRESHOLD_MS`. */
  areIdle(entries: readonly ProcessInfo[]): boolean {
    // No short-circuit: every process is measured, so that its history has no gaps.
    return entries.map((entry) => this.#now - this.#getLastActiveTime(entry) >= IDLE_THRESHOLD_MS).every(Boolean);
  }

  getPorts(entries: readonly ProcessInfo[]): number[] {
    const stale = entries.filter((entry) => this.#now - (this.#getDetails(entry).ports?.at ?? 0) >= PORTS_TTL_MS);
    const portsByPid = getListeningPorts(stale.map(({ pid }) => pid));
    for (const entry of stale) this.#getDetails(entry).ports = { list: portsByPid.get(entry.pid) ?? [], at: this.#now };
    return [...new Set(entries.flatMap((entry) => this.#getDetails(entry).ports?.list ?? []))].sort((a, b) => a - b);
  }

  /** The listening ports of idle processes with no connections; otherwise empty. */
  getIdlePorts(entries: readonly ProcessInfo[]): number[] {
    const ports = this.areIdle(entries) ? this.getPorts(entries) : [];
    return ports.length > 0 && !entries.some(({ pid }) => hasConnections(pid)) ? ports : [];
  }

  #getLastActiveTime(entry: ProcessInfo): number {
    const details = this.#getDetails(entry);
    const elapsedMs = this.#now - details.measuredAt;
    if (elapsedMs > 0 || details.writtenBytes === undefined) {
      const writtenBytes = getBytesWritten(entry.pid) ?? 0;
      // An event loop writes a few bytes to wake itself.
      const hasWritten = writtenBytes - (details.writtenBytes ?? writtenBytes) > 64;
      if (hasWritten || entry.cpuMs - details.cpuMs > Math.max(10, elapsedMs * MAX_IDLE_CPU_RATIO))
        details.lastActiveAt = this.#now;
      Object.assign(details, { cpuMs: entry.cpuMs, writtenBytes, measuredAt: this.#now });
    }
    return details.lastActiveAt;
  }

  #getDetails = (entry: ProcessInfo): ProcessDetails =>
    this.#details.get(getIdentityKey(entry)) ?? this.#createDetails(entry);

  #createDetails(entry: ProcessInfo): ProcessDetails {
    return { cpuMs: entry.cpuMs, writtenBytes: undefined, measuredAt: this.#now, lastActiveAt: this.#now };
  }
}
