import { callTool } from '../script.js';
import { extractText, type Json, type Protocol, type Reply, USAGE } from './protocol.js';

/** OpenAI's Responses API, for Codex. */
export const responses: Protocol = {
  path: /\/responses$/,
  parseRequest: (body) => ({
    system: extractText([body.instructions, ...body.input.filter(({ role }: Json) => role === 'developer')]),
    // Code-mode models get their tools in the input.
    tools: [body, ...body.input].flatMap(getToolNames),
    messages: body.input.map((item: Json) => ({
      fromModel: item.role === 'assistant' || /_call$/.test(item.type),
      text: extractText(item),
    })),
  }),
  createShellCall({ command, background, timeoutMs }, tools) {
    const input = { cmd: command, yield_time_ms: background ? 250 : timeoutMs };
    if (tools.includes('exec_command')) return callTool('exec_command', input);
    return { kind: 'code', source: `text(await tools.exec_command(${JSON.stringify(input)}));` };
  },
  createEvents(reply, id) {
    const usage = { input_tokens: USAGE.input, output_tokens: USAGE.output, total_tokens: USAGE.total };
    return [
      { type: 'response.created', response: { id: `resp_${id}` } },
      { type: 'response.output_item.done', output_index: 0, item: createOutputItem(reply, id) },
      { type: 'response.completed', response: { id: `resp_${id}`, usage } },
    ];
  },
};

const getToolNames = (container: Json): string[] =>
  (container.tools ?? []).flatMap((entry: Json) => (entry.tools ? getToolNames(entry) : [entry.name ?? entry.type]));

function createOutputItem(reply: Reply, id: string) {
  if (reply.kind === 'say') {
    return {
      type: 'message',
      id: `msg_${id}`,
      role: 'assistant',
      content: [{ type: 'output_text', text: reply.text }],
    };
  }
  const call_id = `call_${id}`;
  if (reply.kind === 'code') return { type: 'custom_tool_call', call_id, name: 'exec', input: reply.source };
  const [name, namespace] = reply.name.split('.').reverse();
  return { type: 'function_call', call_id, namespace, name, arguments: JSON.stringify(reply.input) };
}
