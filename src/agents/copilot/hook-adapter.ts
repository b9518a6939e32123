import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { asRecord, asString, type JsonRecord } from '../../core/json.js';
import { HOOK_LABEL, HOOK_TIMEOUT_SECONDS, type HookAdapter, type HookEvent, readStopEvent } from '../hook-adapter.js';

const RESPONSES: Record<HookEvent['kind'], (text: string) => JsonRecord> = {
  start: (additionalContext) => ({ additionalContext }),
  command: (permissionDecisionReason) => ({ permissionDecision: 'deny', permissionDecisionReason }),
  stop: (reason) => ({ decision: 'block', reason }),
};

export const hookAdapter: HookAdapter = {
  // A payload does not name its event.
  readEvent(payload) {
    if (payload.hook_event_name !== undefined || typeof payload.sessionId !== 'string') return undefined;
    if (payload.stopReason !== undefined)
      return { ...readStopEvent(payload, undefined), transcriptPath: asString(payload.transcriptPath) };
    if (payload.source !== undefined) return { kind: 'start' };
    const { command, mode } = asRecord(payload.toolArgs);
    if (payload.toolName !== 'bash' || payload.toolResult !== undefined || typeof command !== 'string')
      return undefined;
    return { kind: 'command', command, background: mode === 'async' };
  },
  createResponse: (event, text) => RESPONSES[event](text),
  waitsForPipes: false,
  yieldsRunningCommands: true,
  async enableGuard({ argv, programIndex, hookCommand, tempDirectory }) {
    const entries = [{ type: 'command', bash: hookCommand, timeoutSec: HOOK_TIMEOUT_SECONDS }];
    const hooks = { sessionStart: entries, preToolUse: entries, agentStop: entries };
    const manifest = { name: HOOK_LABEL, version: '1.0.0', hooks: 'hooks.json' };
    writeFileSync(join(tempDirectory, 'plugin.json'), JSON.stringify(manifest));
    writeFileSync(join(tempDirectory, manifest.hooks), JSON.stringify({ version: 1, hooks }));
    return { argv: argv.toSpliced(programIndex + 1, 0, '--plugin-dir', tempDirectory), notices: [] };
  },
};
