// Loaded by OpenCode, which treats every export as a plugin.
import { requestHookReason } from '../hook-client.js';

interface Hooks {
  'tool.execute.before'(call: { tool: string }, input: { args: unknown }): Promise<void>;
}

export const stuckwatch = async (
  { directory }: { directory: string },
  { hookCommand }: { hookCommand: string },
): Promise<Hooks> => ({
  async 'tool.execute.before'({ tool }, { args }) {
    if (tool !== 'bash') return;
    const payload = { hook_event_name: 'tool.execute.before', cwd: directory, tool_name: tool, tool_input: args };
    const reason = await requestHookReason(hookCommand, payload);
    // Throwing is how a plugin denies a call.
    if (reason) throw new Error(reason);
  },
});
