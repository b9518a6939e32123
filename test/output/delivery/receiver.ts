import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/**
 * Starts a loopback server that responds with each of `replies` in order, then repeats the last. Closes when the test
 * ends.
 */
export async function startReceiver(...replies: (number | 'hang' | 'reset' | { retryAfter: string })[]) {
  const requests: { path?: string; headers: IncomingHttpHeaders; body: unknown; at: number }[] = [];
  const server = createServer(async (request, response) => {
    requests.push({ path: request.url, headers: request.headers, body: await json(request), at: performance.now() });
    const reply = replies[requests.length - 1] ?? replies.at(-1) ?? 200;
    if (reply === 'reset') request.socket.destroy();
    else if (typeof reply === 'object') response.writeHead(429, { 'retry-after': reply.retryAfter }).end();
    else if (reply !== 'hang') response.writeHead(reply, { location: '/elsewhere' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}
