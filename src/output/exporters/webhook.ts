import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { deliverJson, MAX_RETRY_AFTER_MS } from '../delivery/index.js';
import { createChatMessage } from './chat-message.js';
import { type ExportedEvent, flattenEvent } from './flat-event.js';

const MAX_QUEUE_LENGTH = 200;
const FLUSH_TIMEOUT_MS = 3000;
/** Short enough for all attempts to fit in `FLUSH_TIMEOUT_MS`. */
const RETRY_DELAY_MS = 500;

/** Posts findings and actions sequentially, without blocking the caller of `send`. */
export class Webhook {
  readonly #url: URL;
  readonly #onFailure: (reason: string) => void;
  readonly #queue: object[] = [];
  readonly #abortController = new AbortController();
  #drainPromise: Promise<void> | undefined;
  /** True if the last delivery failed. Disables retries, which would delay the queue and exit, until one succeeds. */
  #isDown = false;
  /** The `performance.now()` at which the last `Retry-After` expires. */
  #retryAt = Number.NEGATIVE_INFINITY;

  /** `onFailure` is called for each undelivered event. */
  constructor(url: URL, onFailure: (reason: string) => void) {
    this.#url = url;
    this.#onFailure = onFailure;
  }

  send(event: ExportedEvent): void {
    if (event.event !== 'finding' && event.event !== 'action') return;
    const host = hostname();
    const body = createChatMessage(this.#url, event, host) ?? { ...flattenEvent(event), host };
    if (this.#queue.push(body) > MAX_QUEUE_LENGTH) {
      this.#queue.shift();
      this.#onFailure(`over ${MAX_QUEUE_LENGTH} events are waiting`);
    }
    this.#drainPromise ??= this.#drainQueue();
  }

  /**
   * Waits up to `FLUSH_TIMEOUT_MS` for queued events, then drops them. A `Retry-After` restarts that timeout when it
   * expires, which adds at most `MAX_RETRY_AFTER_MS` in total.
   */
  async close(): Promise<void> {
    const latestRestart = performance.now() + MAX_RETRY_AFTER_MS;
    const onTimeout = (): void => {
      const remainingMs = this.#retryAt + FLUSH_TIMEOUT_MS - performance.now();
      if (remainingMs > 0 && this.#retryAt <= latestRestart) timer = setTimeout(onTimeout, remainingMs);
      else this.#abortController.abort();
    };
    let timer = setTimeout(onTimeout, FLUSH_TIMEOUT_MS);
    await this.#drainPromise;
    clearTimeout(timer);
  }

  async #drainQueue(): Promise<void> {
    for (let body = this.#queue.shift(); body; body = this.#queue.shift()) {
      const error = await this.#deliver(body);
      this.#isDown = error !== undefined;
      if (error === undefined) continue;
      this.#onFailure(this.#abortController.signal.aborted ? 'the flush timeout expired at exit' : error);
    }
    this.#drainPromise = undefined;
  }

  /** Returns the reason if `body` was not delivered. */
  async #deliver(body: object): Promise<string | undefined> {
    const { signal } = this.#abortController;
    const delayMs = this.#retryAt - performance.now();
    if (delayMs > MAX_RETRY_AFTER_MS) return `Retry-After expires in ${Math.ceil(delayMs / 1000)} s`;
    if (delayMs > 0) await sleep(delayMs, undefined, { signal }).catch(() => {});
    if (signal.aborted) return 'aborted';
    const { error } = await deliverJson(this.#url, body, {
      signal,
      retryDelayMs: RETRY_DELAY_MS,
      ...(this.#isDown && { attempts: 1 }),
      onRetryAfter: (ms) => {
        this.#retryAt = performance.now() + ms;
      },
    });
    return error;
  }
}
