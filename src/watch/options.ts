import type { RuleId } from '../core/findings.js';
import type { Limits } from '../core/limits.js';
import type { RunEvent } from '../core/run-event.js';
import type { Clock } from '../monitor/clock.js';

/** A `RunEvent` with the path of its log. */
export type WatchEvent = Exclude<RunEvent, { event: 'turn-end' }> & { file: string };

export interface WatchSettings {
  limits: Limits;
  disable: readonly RuleId[];
  /** If absent, no signal is ever sent. */
  kill?: KillSettings | undefined;
  keep: RegExp[];
  /** Returns epoch ms. By default it is the system time. */
  now?: () => number;
  onEvent(event: WatchEvent): void;
}

export interface KillSettings {
  graceMs: number;
  /** Per session. */
  maxKills: number;
}

/** Allows time to detect a just-expired deadline, and to display or resume a finished session. */
export const RETENTION_MS = 15 * 60_000;

/** A session with no live agent that has been idle for longer is treated as dead. */
export const getMaxIdleMs = ({ maxWaitMs, stallMs }: Limits): number => Math.max(maxWaitMs, stallMs) + RETENTION_MS;

export const isStale = (time: number, { clock, settings }: { clock: Clock; settings: WatchSettings }): boolean =>
  clock.now() - time > getMaxIdleMs(settings.limits);
