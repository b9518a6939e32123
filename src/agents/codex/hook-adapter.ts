import { createHookResponse, type HookAdapter, readCommandEvent, readStopEvent } from '../hook-adapter.js';
import { hookSettings } from './hook-settings.js';

export const hookAdapter: HookAdapter = {
  readEvent(payload) {
    const event = payload.hook_event_name;
    if (event === 'SessionStart') return { kind: 'start' };
    if (payload.turn_id === undefined) return undefined;
    if (event === 'Stop') return readStopEvent(payload, payload.last_assistant_message);
    return event === 'PreToolUse' && payload.tool_name === 'Bash' ? readCommandEvent(payload) : undefined;
  },
  describeShell: (_, env) => ({ variables: { ...env, TERM: 'dumb' } }),
  createResponse: createHookResponse,
  waitsForPipes: false,
  yieldsRunningCommands: true,
  settings: hookSettings,
  enableGuard: async (run) => (await import('./guard.js')).enableGuard(run),
  findJobObstacles: async (run) => (await import('./guard.js')).findJobObstacles(run),
};
