import { expect, test } from 'vitest';
import { deliverJson } from '../../../src/output/delivery/deliver.js';
import { waitUntil } from '../../support/cli.js';
import { startReceiver } from './receiver.js';

const fastRetry = { retryDelayMs: 1 };

test('posts JSON, with the credentials of the URL', async () => {
  const { url, requests } = await startReceiver(204);
  expect(await deliverJson(`${url.replace('//', '//me:pw@')}/hook?a=1`, { é: 1 })).toEqual({
    delivered: true,
    attempts: 1,
  });
  const headers = { 'content-type': 'application/json', authorization: `Basic ${btoa('me:pw')}` };
  expect(requests).toMatchObject([{ path: '/hook?a=1', headers, body: { é: 1 } }]);
});

test.each([503, 429, 'reset'] as const)('tries again after %s', async (response) => {
  const { url } = await startReceiver(response, 200);
  expect(await deliverJson(url, {}, fastRetry)).toEqual({ delivered: true, attempts: 2 });
});

test('fails after three attempts', async () => {
  const { url, requests } = await startReceiver(500);
  expect(await deliverJson(url, {}, fastRetry)).toEqual({ delivered: false, attempts: 3, error: 'HTTP 500' });
  expect(requests).toHaveLength(3);
});

test.each([307, 404])('does not retry after %d', async (status) => {
  const { url, requests } = await startReceiver(status);
  expect(await deliverJson(url, {}, fastRetry)).toEqual({ delivered: false, attempts: 1, error: `HTTP ${status}` });
  expect(requests).toHaveLength(1);
});

test('times out if the server never responds', async () => {
  const { url } = await startReceiver('hang');
  expect(await deliverJson(url, {}, { ...fastRetry, timeoutMs: 50 })).toEqual({
    delivered: false,
    attempts: 3,
    error: 'no response within 50 ms',
  });
});

test('stops when signal is aborted', async () => {
  const { url, requests } = await startReceiver('hang');
  const abort = new AbortController();
  const result = deliverJson(url, {}, { timeoutMs: 600_000, signal: abort.signal });
  await waitUntil(() => requests.length);
  abort.abort();
  expect(await result).toMatchObject({ delivered: false, attempts: 1 });
});

test('reports a bad URL or body instead of throwing', async () => {
  const { url, requests } = await startReceiver();
  expect(await deliverJson('not a URL', {})).toMatchObject({ delivered: false, attempts: 0 });
  expect(await deliverJson(url, { big: 1n })).toMatchObject({ delivered: false, attempts: 0 });
  expect(requests).toEqual([]);
});

test('waits for Retry-After', async () => {
  const { url, requests } = await startReceiver({ retryAfter: '0.3' }, 200);
  expect(await deliverJson(url, {}, fastRetry)).toEqual({ delivered: true, attempts: 2 });
  expect(requests[1].at - requests[0].at).toBeGreaterThan(290);
});

test.each(['3600', new Date(Date.now() + 3_600_000).toUTCString()])(
  'fails if Retry-After is %s',
  async (retryAfter) => {
    const { url } = await startReceiver({ retryAfter }, 200);
    expect(await deliverJson(url, {}, fastRetry)).toEqual({
      delivered: false,
      attempts: 1,
      error: 'HTTP 429, with a Retry-After over 30 s',
    });
  },
);

test.each(['soon', '-5', ''])('ignores the Retry-After "%s"', async (retryAfter) => {
  const { url } = await startReceiver({ retryAfter }, 200);
  expect(await deliverJson(url, {}, fastRetry)).toEqual({ delivered: true, attempts: 2 });
});
