import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { anthropic } from './protocols/anthropic.js';
import { chat } from './protocols/chat.js';
import { gemini } from './protocols/gemini.js';
import type { Conversation, Reply } from './protocols/protocol.js';
import { responses } from './protocols/responses.js';
import { callTool, replyText, type Script, type ScriptStep } from './script.js';

export interface ModelRequest {
  /** Epoch ms. */
  receivedAt: number;
  /** The text that the agent has sent since the model's last reply. */
  input: string;
  system: string;
  /** Every message so far, as one text. */
  history: string;
  tools: string[];
}

const PROTOCOLS = [anthropic, responses, chat, gemini];

/** Starts a mock of the model APIs on a free loopback port. It replies from `script`. */
export async function startMockModel(script: Script) {
  const generators = [script()];
  /** The requests of the main agent only. */
  const requests: ModelRequest[] = [];
  /** Errors thrown by a script. The agent sees only an HTTP error. */
  const scriptErrors: unknown[] = [];
  let replyCount = 0;

  async function getNextStep({ system, tools, messages }: Conversation): Promise<ScriptStep> {
    // Auxiliary requests, such as titles and summaries, have no tools.
    if (tools.length === 0) return replyText('Demo');
    const joinMessagesFrom = (start: number) =>
      messages
        .slice(start)
        .map(({ text }) => text)
        .join('\n');
    const input = joinMessagesFrom(messages.findLastIndex(({ fromModel }) => fromModel) + 1);
    const scriptIndex = Number(/Follow script (\d+)\./.exec(messages[0]?.text ?? '')?.[1] ?? 0);
    if (scriptIndex === 0)
      requests.push({ receivedAt: Date.now(), input, system, history: joinMessagesFrom(0), tools });
    return (await generators[scriptIndex]?.next(input))?.value ?? replyText('Done.');
  }

  function createSubagentCall({ script, description, background }: Extract<ScriptStep, { kind: 'subagent' }>) {
    const prompt = `Follow script ${generators.push(script()) - 1}.`;
    return callTool('Agent', { description, prompt, subagent_type: 'general-purpose', run_in_background: background });
  }

  async function handleRequest(request: IncomingMessage, response: ServerResponse) {
    const protocol = PROTOCOLS.find(({ path }) => path.test(request.url?.split('?')[0] ?? ''));
    if (!protocol) return sendError(response, 404);
    const body = await json(request).catch(() => undefined);
    // The agent was stopped in mid-request.
    if (!body) return sendError(response, 400);
    const conversation = protocol.parseRequest(body);
    const step = await getNextStep(conversation);
    if (step.kind === 'hang') return;
    if (step.kind === 'status') return sendError(response, step.status);
    const reply: Reply =
      step.kind === 'shell'
        ? protocol.createShellCall(step, conversation.tools)
        : step.kind === 'subagent'
          ? createSubagentCall(step)
          : step;
    const events = protocol.createEvents(reply, String(++replyCount).padStart(4, '0'), body);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.map(formatServerSentEvent).join(''));
  }

  const server = createServer((request, response) =>
    handleRequest(request, response).catch((error) => {
      scriptErrors.push(error);
      sendError(response, 400);
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    scriptErrors,
    close() {
      server.close().closeAllConnections();
    },
  };
}

function sendError(response: ServerResponse, status: number) {
  const error = { type: 'api_error', code: status, message: `The mock model returned HTTP ${status}` };
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ type: 'error', error }));
}

function formatServerSentEvent(event: object | string) {
  if (typeof event === 'string') return `data: ${event}\n\n`;
  return `${'type' in event ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
}
