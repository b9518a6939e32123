import { callTool } from '../script.js';
import { extractText, type Json, type Protocol, USAGE } from './protocol.js';

/** OpenAI's Chat Completions API, for OpenCode, pi, Copilot CLI and OpenClaw. */
export const chat: Protocol = {
  path: /\/chat\/completions$/,
  parseRequest: (body) => ({
    system: extractText(body.messages.filter(({ role }: Json) => role === 'system')),
    tools: (body.tools ?? []).map((entry: Json) => entry.function.name),
    messages: body.messages
      .filter(({ role }: Json) => role !== 'system')
      .map((message: Json) => ({ fromModel: message.role === 'assistant', text: extractText(message) })),
  }),
  createShellCall({ command, description = 'Run a command', background, timeoutMs }, tools) {
    const timeoutSeconds = timeoutMs && timeoutMs / 1000;
    if (tools.includes('exec')) return callTool('exec', { command, background, yieldMs: timeoutMs });
    if (tools.includes('read_bash')) {
      const mode = background ? 'async' : 'sync';
      return callTool('bash', { command, description, mode, initial_wait: timeoutSeconds });
    }
    if (background) throw new Error('OpenCode and pi have no background mode');
    const isOpenCode = tools.includes('todowrite');
    return callTool(
      'bash',
      isOpenCode ? { command, description, timeout: timeoutMs } : { command, timeout: timeoutSeconds },
    );
  },
  createEvents(reply, id, { model }) {
    if (reply.kind === 'code') throw new Error('Only Codex has a code mode');
    const createChunk = (choice: object) => ({
      id,
      object: 'chat.completion.chunk',
      model,
      choices: [{ index: 0, ...choice }],
    });
    const call = reply.kind === 'tool' && { name: reply.name, arguments: JSON.stringify(reply.input) };
    const delta =
      reply.kind === 'say'
        ? { content: reply.text }
        : { tool_calls: [{ index: 0, id: `call_${id}`, type: 'function', function: call }] };
    const usage = { prompt_tokens: USAGE.input, completion_tokens: USAGE.output, total_tokens: USAGE.total };
    return [
      createChunk({ delta: { role: 'assistant', ...delta } }),
      { ...createChunk({ delta: {}, finish_reason: call ? 'tool_calls' : 'stop' }), usage },
      '[DONE]',
    ];
  },
};
