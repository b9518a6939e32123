import { callTool } from '../script.js';
import { extractText, type Json, type Protocol, USAGE } from './protocol.js';

/** Google's generateContent API, for Gemini CLI. */
export const gemini: Protocol = {
  path: /:streamGenerateContent$/,
  parseRequest: (body) => ({
    system: extractText(body.systemInstruction),
    tools: (body.tools ?? []).flatMap((group: Json) => group.functionDeclarations ?? []).map(({ name }: Json) => name),
    messages: body.contents.map((content: Json) => ({
      fromModel: content.role === 'model',
      text: extractText(content),
    })),
  }),
  createShellCall: ({ command, description = 'Run a command', background }) =>
    callTool('run_shell_command', { command, description, is_background: background }),
  createEvents(reply) {
    if (reply.kind === 'code') throw new Error('Only Codex has a code mode');
    const part =
      reply.kind === 'say' ? { text: reply.text } : { functionCall: { name: reply.name, args: reply.input } };
    return [
      {
        candidates: [{ index: 0, content: { role: 'model', parts: [part] }, finishReason: 'STOP' }],
        usageMetadata: {
          promptTokenCount: USAGE.input,
          candidatesTokenCount: USAGE.output,
          totalTokenCount: USAGE.total,
        },
      },
    ];
  },
};
