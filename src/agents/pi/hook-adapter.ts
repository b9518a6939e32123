import { join } from 'node:path';
import { asNumber, asRecord } from '../../core/json.js';
import { type HookAdapter, readCommandEvent, readStopEvent } from '../hook-adapter.js';
import { writePluginLoader } from '../plugin-loader.js';

/** pi has extensions instead of hooks. pi-extension.entry.ts sends the payloads that are read here. */
export const hookAdapter: HookAdapter = {
  readEvent(payload) {
    if (payload.hook_event_name === 'agent_before_settle') return readStopEvent(payload, payload.message);
    if (payload.hook_event_name !== 'tool_call') return undefined;
    // The tool kills the command at its timeout.
    return readCommandEvent(payload, { selfLimiting: Boolean(asNumber(asRecord(payload.tool_input).timeout)) });
  },
  createResponse: (_, reason) => ({ reason }),
  waitsForPipes: false,
  yieldsRunningCommands: false,
  async enableGuard({ argv, programIndex, hookCommand, rules, tempDirectory }) {
    const loaderPath = join(tempDirectory, 'stuckwatch.mjs');
    writePluginLoader(loaderPath, 'pi-extension.js', { hookCommand, rules });
    return { argv: argv.toSpliced(programIndex + 1, 0, '--extension', loaderPath), notices: [] };
  },
};
