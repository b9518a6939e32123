import { setImmediate as nextTurn } from 'node:timers/promises';

/** A scan uses blocking calls, so it yields to the event loop at this interval for the caller's timers and signals. */
const TIME_SLICE_MS = 20;
let sliceStartedAt = 0;

export const isTimeSliceExpired = (): boolean => Date.now() - sliceStartedAt >= TIME_SLICE_MS;

export async function yieldToEventLoop(): Promise<void> {
  await nextTurn();
  sliceStartedAt = Date.now();
}
