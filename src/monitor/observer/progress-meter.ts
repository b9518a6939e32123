import { hasConnections } from '../../process/inspect.js';
import { readProc } from '../../process/procfs.js';
import { getIdentityKey, type ProcessInfo } from '../../process/table.js';

/** The longest pause that is allowed for, however long a process has worked. */
const MAX_PAUSE_MS = 300_000;
/** An idle runtime still uses this much for timers and garbage collection. */
const IDLE_CPU_MS = 30;
const IDLE_CPU_SHARE = 0.03;
/** An event loop wakes itself by writing this many bytes to an eventfd. */
const EVENTFD_BYTES = 8;

interface Counters {
  cpuMs: number;
  /** Changes with every write except an event loop's wake-up. */
  outputBytes: number;
}

interface Measurement extends Counters {
  firstMeasuredAt: number;
  measuredAt: number;
  /** The last measurement at which its processor time or its output had grown. */
  activeAt: number | undefined;
  wroteAt: number | undefined;
}

function readCounters({ pid, cpuMs }: ProcessInfo): Counters {
  const io = readProc(`${pid}/io`);
  const readField = (name: string): number => Number(new RegExp(`^${name}: (\\d+)`, 'm').exec(io)?.[1] ?? 0);
  return { cpuMs, outputBytes: readField('wchar') - EVENTFD_BYTES * readField('syscw') + readField('write_bytes') };
}

/** Measures slow progress, such as a few bytes written every few seconds, over many samples. */
export class ProgressMeter {
  #measurements = new Map<string, Measurement>();
  #now = 0;

  /** Starts a sample at `now`, and drops the measurements of processes that are not in `table`. */
  startSample(table: readonly ProcessInfo[], now: number): void {
    const liveKeys = new Set(table.map(getIdentityKey));
    this.#measurements = new Map([...this.#measurements].filter(([key]) => liveKeys.has(key)));
    this.#now = now;
  }

  measure(entry: ProcessInfo): Readonly<Measurement> {
    const now = this.#now;
    const previous = this.#measurements.get(getIdentityKey(entry));
    if (previous?.measuredAt === now) return previous;
    const counters = readCounters(entry);
    const wrote = previous !== undefined && counters.outputBytes !== previous.outputBytes;
    // On a loaded machine a busy process gets little processor time, but it stays runnable.
    const idleCpuMs =
      entry.state === 'R' ? 0 : Math.max(IDLE_CPU_MS, (now - (previous?.measuredAt ?? now)) * IDLE_CPU_SHARE);
    const computed = previous !== undefined && counters.cpuMs - previous.cpuMs > idleCpuMs;
    const measurement = {
      ...counters,
      firstMeasuredAt: previous?.firstMeasuredAt ?? now,
      measuredAt: now,
      activeAt: wrote || computed ? now : previous?.activeAt,
      wroteAt: wrote ? now : previous?.wroteAt,
    };
    this.#measurements.set(getIdentityKey(entry), measurement);
    return measurement;
  }

  /**
   * True if one of `members` has a TCP connection, or has started, computed or written within `minPauseMs` plus the
   * time for which the group was seen to work.
   */
  isProgressing(members: readonly ProcessInfo[], minPauseMs: number): boolean {
    const measurements = members.map((entry) => this.measure(entry));
    const firstAt = Math.min(...measurements.map(({ firstMeasuredAt }) => firstMeasuredAt));
    const lastAt = Math.max(...measurements.map(({ activeAt, firstMeasuredAt }) => activeAt ?? firstMeasuredAt));
    const pauseMs = Math.min(minPauseMs + lastAt - firstAt, MAX_PAUSE_MS);
    return this.#now - lastAt < pauseMs || members.some(({ pid }) => hasConnections(pid));
  }
}
