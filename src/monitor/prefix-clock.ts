/** Time zones differ by multiples of 15 minutes. A smaller difference is logging delay. */
const ZONE_GRANULARITY_MS = 15 * 60_000;
/** An agent that writes timestamps does so within its first few records. */
const MAX_PENDING_COUNT = 50;

/**
 * Resolves the time of records that have only a line-prefix timestamp. That is often local time with no zone, so it is
 * shifted to the zone of records with their own timestamp. Records are buffered until the offset is known.
 */
export class PrefixClock {
  #offsetMs: number | undefined;
  #pending: (() => void)[] = [];

  resolveTime(
    recordTime: number | undefined,
    prefixTime: number | undefined,
    callback: (at: number | undefined) => void,
  ): void {
    if (recordTime !== undefined && prefixTime !== undefined)
      this.#offsetMs ??= Math.round((recordTime - prefixTime) / ZONE_GRANULARITY_MS) * ZONE_GRANULARITY_MS;
    if (prefixTime === undefined && this.#pending.length === 0) {
      callback(recordTime);
      return;
    }
    this.#pending.push(() => callback(recordTime ?? (prefixTime && prefixTime + (this.#offsetMs ?? 0))));
    if (this.#offsetMs !== undefined || this.#pending.length >= MAX_PENDING_COUNT) this.flush();
  }

  flush(): void {
    for (const callback of this.#pending.splice(0)) callback();
  }
}
