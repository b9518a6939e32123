import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { Webhook } from '../../../src/output/exporters/webhook.js';
import { getFixturePath, runCli } from '../../support/cli.js';
import { startReceiver } from '../delivery/receiver.js';
import { createFinding } from '../report/samples.js';

const SLACK_PATH = '/services/T000/B000/token';
const DISCORD_PATH = '/api/webhooks/123/token';
const HOSTILE_TEXT = '<!channel> <@U1> <@&42> @everyone @here ```\n**bold** <http://localhost|link> `````';
const ABANDONED_RUN = ['--', 'cat', getFixturePath('case-studies/false-success.jsonl')];

/** Returns the reasons of the failed deliveries. */
async function sendFindings(url, ...findings) {
  const failures = [];
  const webhook = new Webhook(new URL(url), (reason) => failures.push(reason));
  for (const finding of findings) webhook.send({ event: 'finding', sessionId: 'session-1', finding });
  await webhook.close();
  return failures;
}

test('Slack gets plain text with no mention or link syntax', async () => {
  const { url, requests } = await startReceiver();
  await sendFindings(url + SLACK_PATH, createFinding({ command: HOSTILE_TEXT }));
  const { body } = requests[0];
  expect(body).toMatchObject({ mrkdwn: false, blocks: [{ text: { type: 'plain_text', text: body.text } }] });
  expect(body.text).toMatch(/error stuck-watch: .*\nsession: session-1\ncommand: &lt;!channel&gt;.*\nfix: Put/);
  expect(body.text).not.toMatch(/[<>]|@everyone|@here/);
});

test('Discord gets one code block that transcript text cannot close, with mentions disabled', async () => {
  const { url, requests } = await startReceiver();
  await sendFindings(url + DISCORD_PATH, createFinding({ command: HOSTILE_TEXT, fix: 'End with `' }));
  const { content, allowed_mentions } = requests[0].body;
  expect(allowed_mentions).toEqual({ parse: [] });
  expect(content.split('```')).toEqual(['', expect.stringMatching(/^\nstuckwatch on .*\*\*bold.*\n$/s), '']);
  expect(content).not.toMatch(/@everyone|@here/);
});

test.each([
  [SLACK_PATH, 'text', '&', 3000],
  [DISCORD_PATH, 'content', '`', 2000],
])('a message to %s is within the length limit', async (path, key, character, maxLength) => {
  const { url, requests } = await startReceiver();
  const text = character.repeat(5000);
  await sendFindings(url + path, createFinding({ message: text, command: text, fix: text }));
  expect(requests[0].body[key].length).toBeLessThanOrEqual(maxLength);
});

test('another receiver gets the event, even at a similar path', async () => {
  const { url, requests } = await startReceiver();
  await sendFindings(`${url}/services/alerts`, createFinding());
  expect(requests[0].body).toMatchObject({ event: 'finding', rule: 'stuck-watch' });
});

test('close waits for a Retry-After that is longer than the flush timeout', async () => {
  const { url, requests } = await startReceiver({ retryAfter: '3.2' }, 200);
  expect(await sendFindings(url, createFinding())).toEqual([]);
  expect(requests).toHaveLength(2);
});

test('a Retry-After over the limit drops later events without a request', async () => {
  const { url, requests } = await startReceiver({ retryAfter: '3600' }, 200);
  expect(await sendFindings(url, createFinding(), createFinding())).toHaveLength(2);
  expect(requests).toHaveLength(1);
});

test.each([
  ['1', 'proxy'],
  ['', 'receiver'],
])('with NODE_USE_ENV_PROXY=%s, the request goes to the %s', async (isEnabled, expected) => {
  const servers = { proxy: await startReceiver(), receiver: await startReceiver() };
  const env = { NODE_USE_ENV_PROXY: isEnabled, http_proxy: servers.proxy.url, no_proxy: '', NO_PROXY: '' };
  await runCli(['run', '--webhook', `${servers.receiver.url}/hook`, ...ABANDONED_RUN], { env });
  expect(Object.keys(servers).filter((name) => servers[name].requests.length > 0)).toEqual([expected]);
});

test("a refused HTTPS tunnel is reported without the proxy's password", async () => {
  const { url } = await startReceiver();
  const proxy = createServer().on('connect', (_, socket) => socket.end('HTTP/1.1 403 Forbidden\r\n\r\n'));
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const proxyUrl = `http://user:hunter2@127.0.0.1:${proxy.address().port}`;
  const env = { NODE_USE_ENV_PROXY: '1', https_proxy: proxyUrl, no_proxy: '', NO_PROXY: '' };
  const { stderr } = await runCli(['run', '--webhook', url.replace('http', 'https'), ...ABANDONED_RUN], { env });
  expect(stderr).toContain('the proxy refused');
  expect(stderr).not.toContain('hunter2');
});
