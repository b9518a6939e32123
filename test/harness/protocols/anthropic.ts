import { callTool } from '../script.js';
import { extractText, type Json, type Protocol, USAGE } from './protocol.js';

/** The Messages API, for Claude Code. */
export const anthropic: Protocol = {
  path: /\/v1\/messages$/,
  parseRequest: (body) => ({
    system: extractText(body.system),
    tools: (body.tools ?? []).map(({ name }: Json) => name),
    messages: body.messages.map((message: Json) => ({
      fromModel: message.role === 'assistant',
      text: extractText(message),
    })),
  }),
  createShellCall: ({ command, description = 'Run a command', background, timeoutMs }) =>
    callTool('Bash', { command, description, run_in_background: background, timeout: timeoutMs }),
  createEvents(reply, id, { model }) {
    if (reply.kind === 'code') throw new Error('Only Codex has a code mode');
    const [block, delta, stop_reason] =
      reply.kind === 'say'
        ? [{ type: 'text', text: '' }, { type: 'text_delta', text: reply.text }, 'end_turn']
        : [
            { type: 'tool_use', id: `toolu_${id}`, name: reply.name, input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(reply.input) },
            'tool_use',
          ];
    const usage = { input_tokens: USAGE.input, output_tokens: 0 };
    const message = {
      id: `msg_${id}`,
      type: 'message',
      role: 'assistant',
      model,
      content: [],
      stop_reason: null,
      usage,
    };
    return [
      { type: 'message_start', message },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: USAGE.output } },
      { type: 'message_stop' },
    ];
  },
};
