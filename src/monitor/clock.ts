const HEARTBEAT_MS = 500;
/** A longer gap between two reads of the system time means that this process was not running. */
const MIN_SUSPENSION_MS = 2000;

/** The time source of live sessions. It also measures how long this process was suspended, as by SIGSTOP or system sleep. */
export class Clock {
  /** The sum of all suspensions so far, as of the last call of `now`. */
  suspendedMs = 0;
  readonly #getTime: (() => number) | undefined;
  #systemTime = Date.now();

  /** `getTime` returns epoch ms. Suspensions are measured on the system time, so a jump of `getTime` is elapsed time. */
  constructor(getTime?: () => number) {
    this.#getTime = getTime;
    startHeartbeat(new WeakRef(this));
  }

  now(): number {
    const systemTime = this.measureSuspension();
    return this.#getTime?.() ?? systemTime;
  }

  /** Returns the system time. */
  measureSuspension(): number {
    const systemTime = Date.now();
    if (systemTime - this.#systemTime > MIN_SUSPENSION_MS) this.suspendedMs += systemTime - this.#systemTime;
    this.#systemTime = systemTime;
    return systemTime;
  }
}

/** The timer keeps neither the process nor the clock alive. */
function startHeartbeat(clock: WeakRef<Clock>): void {
  const timer = setInterval(() => clock.deref()?.measureSuspension() ?? clearInterval(timer), HEARTBEAT_MS).unref();
}
