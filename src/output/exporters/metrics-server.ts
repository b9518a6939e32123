import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UsageError } from '../../core/usage-error.js';

const ADDRESS_PATTERN = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]*)):)?(\d{1,5})$/i;

/** `HOST:PORT`, `[IPv6]:PORT`, or for loopback `:PORT` or `PORT`. */
export function parseAddress(text: string): { host: string; port: number } {
  const [, ipv6, name, port] = ADDRESS_PATTERN.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new UsageError(`--metrics: "${text}" is not an address; write it like 9464 or 0.0.0.0:9464`);
  return { host: ipv6 || name || '127.0.0.1', port: Number(port) };
}

export async function serveMetrics(address: string, render: () => string): Promise<{ url: string; close(): void }> {
  const server = createServer(({ url = '', method }, response) => {
    if (url.split('?')[0] !== '/metrics') response.writeHead(404).end('The metrics are at /metrics.\n');
    else if (method !== 'GET' && method !== 'HEAD') response.writeHead(405, { allow: 'GET, HEAD' }).end();
    else response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(render());
  });
  // Clients must not exhaust the file descriptors needed to read logs.
  server.maxConnections = 64;
  server.timeout = 30_000;
  await once(server.listen(parseAddress(address)), 'listening').catch(({ code }) => {
    throw new UsageError(`--metrics: cannot listen on ${address} (${code})`);
  });
  const { address: host, family, port } = server.address() as AddressInfo;
  return {
    url: `http://${family === 'IPv6' ? `[${host}]` : host}:${port}/metrics`,
    close: () => server.close().closeAllConnections(),
  };
}
