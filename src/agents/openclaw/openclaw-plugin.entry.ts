// Loaded by OpenClaw.
import { HOOK_LABEL } from '../hook-adapter.js';
import { requestHookReason } from '../hook-client.js';
import type { PluginOptions } from '../plugin-loader.js';

interface PluginApi {
  on(name: string, handler: (event: { toolName?: string; params?: unknown }) => unknown): void;
}

export const createPlugin = ({
  hookCommand,
  rules,
}: PluginOptions): { id: string; register(api: PluginApi): void } => ({
  id: HOOK_LABEL,
  register(api) {
    api.on('before_prompt_build', () => ({ appendSystemContext: rules }));
    api.on('before_tool_call', async ({ toolName, params }) => {
      if (toolName !== 'exec') return undefined;
      const payload = { hook_event_name: 'before_tool_call', tool_input: params };
      const blockReason = await requestHookReason(hookCommand, payload);
      return blockReason ? { block: true, blockReason } : undefined;
    });
  },
});
