// Loaded by pi.
import type { JsonRecord } from '../../core/json.js';
import { requestHookReason } from '../hook-client.js';
import type { PluginOptions } from '../plugin-loader.js';
import { joinText } from './entries.js';

interface ExtensionEvents {
  before_agent_start: { systemPrompt: string };
  tool_call: { toolName: string; input: unknown };
  message_end: { message: JsonRecord };
  agent_before_settle: { entries: unknown[] };
}

interface ExtensionApi {
  on<Name extends keyof ExtensionEvents>(
    name: Name,
    handler: (event: ExtensionEvents[Name], context: { cwd: string }) => unknown,
  ): void;
}

export const createPlugin =
  ({ hookCommand, rules }: PluginOptions) =>
  (api: ExtensionApi): void => {
    let finalMessage: string | undefined;
    let wasBlocked = false;
    api.on('before_agent_start', ({ systemPrompt }) => {
      wasBlocked = false;
      return { systemPrompt: `${systemPrompt}\n\n${rules}` };
    });
    api.on('tool_call', async ({ toolName, input }, { cwd }) => {
      if (toolName !== 'bash') return undefined;
      const reason = await requestHookReason(hookCommand, { hook_event_name: 'tool_call', cwd, tool_input: input });
      return reason ? { block: true, reason } : undefined;
    });
    api.on('message_end', ({ message }) => {
      finalMessage = message.stopReason === 'stop' ? joinText(message.content) : undefined;
    });
    api.on('agent_before_settle', async ({ entries }, { cwd }) => {
      if (wasBlocked || !finalMessage) return undefined;
      const payload = { hook_event_name: 'agent_before_settle', cwd, message: finalMessage };
      const content = await requestHookReason(hookCommand, payload);
      if (!content) return undefined;
      wasBlocked = true;
      const entry = { type: 'custom_message', customType: 'stuckwatch', content, display: true };
      return { entries: [...entries, entry], continue: true };
    });
  };
