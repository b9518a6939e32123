import { setTimeout as sleep } from 'node:timers/promises';
import { parseDeliveryUrl } from './url.js';

/** A longer `Retry-After` ends the delivery. */
export const MAX_RETRY_AFTER_MS = 30_000;

/** Replaces Node's message, which quotes the proxy's URL with its password. */
const PROXY_ERROR = 'the proxy refused the connection or did not answer';

export interface DeliveryOptions {
  /** For each attempt, from connecting to the response's status. Default 10 s. */
  timeoutMs?: number;
  /** Default 3. */
  attempts?: number;
  /** Before the second attempt; it doubles for each later one. Default 1 s. */
  retryDelayMs?: number;
  /** Aborts the delivery immediately. */
  signal?: AbortSignal;
  /** Called with the delay of each `Retry-After` response header. */
  onRetryAfter?(ms: number): void;
}

export interface DeliveryResult {
  delivered: boolean;
  attempts: number;
  /** Why the last attempt failed. It never quotes the URL's path, query or password. */
  error?: string;
}

interface AttemptFailure {
  error: string;
  isRetryable: boolean;
  retryAfterMs?: number | undefined;
}

/** Posts `body` as JSON. Never throws, and never follows a redirect, which could downgrade HTTPS. */
export async function deliverJson(
  url: URL | string,
  body: unknown,
  options: DeliveryOptions = {},
): Promise<DeliveryResult> {
  const { timeoutMs = 10_000, attempts: maxAttempts = 3, retryDelayMs = 1000, signal } = options;
  let attempts = 0;
  try {
    const target = parseDeliveryUrl(String(url));
    const json = JSON.stringify(body);
    for (;;) {
      attempts++;
      const failure = await postJson(target, json, timeoutMs, signal);
      if (!failure) return { delivered: true, attempts };
      const { error, isRetryable, retryAfterMs = 0 } = failure;
      if (isRetryable && retryAfterMs > 0) options.onRetryAfter?.(retryAfterMs);
      if (!isRetryable || attempts >= maxAttempts) return { delivered: false, attempts, error };
      if (retryAfterMs > MAX_RETRY_AFTER_MS)
        return {
          delivered: false,
          attempts,
          error: `${error}, with a Retry-After over ${MAX_RETRY_AFTER_MS / 1000} s`,
        };
      await sleep(Math.max(retryAfterMs, retryDelayMs * 2 ** (attempts - 1)), undefined, { signal });
    }
  } catch (error) {
    return { delivered: false, attempts, error: (error as Error).message };
  }
}

// Avoids fetch, which rejects URLs with credentials, blocks some ports and includes the URL in its errors.
async function postJson(
  url: URL,
  json: string,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<AttemptFailure | undefined> {
  const { request } = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  const headers = { 'content-type': 'application/json', 'user-agent': 'stuckwatch', connection: 'close' };
  return new Promise((resolve) => {
    // The global agent is the one that NODE_USE_ENV_PROXY and --use-env-proxy configure.
    const clientRequest = request(url, { method: 'POST', headers, signal });
    const timer = setTimeout(
      () => finishAttempt({ error: `no response within ${timeoutMs} ms`, isRetryable: true }),
      timeoutMs,
    );
    function finishAttempt(failure?: AttemptFailure): void {
      clearTimeout(timer);
      clientRequest.destroy();
      resolve(failure);
    }
    clientRequest.on('response', ({ statusCode: status = 0, headers: responseHeaders }) => {
      if (status >= 200 && status < 300) finishAttempt();
      else
        finishAttempt({
          error: `HTTP ${status}`,
          isRetryable: status >= 500 || status === 408 || status === 429,
          retryAfterMs: parseRetryAfter(responseHeaders['retry-after']),
        });
    });
    clientRequest.on('error', ({ code, message }: NodeJS.ErrnoException) =>
      finishAttempt({
        error: code === 'ERR_PROXY_TUNNEL' ? PROXY_ERROR : message || String(code),
        isRetryable: code !== 'ABORT_ERR',
      }),
    );
    clientRequest.end(json);
  });
}

/** `header` is a number of seconds or an HTTP date. Returns milliseconds. */
function parseRetryAfter(header = ''): number | undefined {
  const ms = /^\d+(?:\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms > 0 ? ms : undefined;
}
