import { join } from 'node:path';
import type { Agent } from '../agent.js';
import { hookAdapter } from './hook-adapter.js';
import { getCodexHome } from './hook-settings.js';
import { parseInvocation } from './invocation.js';
import { processAdapter } from './process-adapter.js';
import { RolloutReader } from './rollout.js';
import { findSessionFile } from './session-files.js';
import { StreamReader } from './stream.js';

export const codex: Agent = {
  name: 'codex',
  title: 'Codex',
  resumesOnTaskEnd: false,
  showsOpenCalls: true,
  hidesSleeps: true,
  reportsUsageLate: true,
  // Under RUST_LOG=debug, its telemetry on stderr includes each tool's output.
  toolOutputMarkers: {
    start: 'codex_otel.log_only: event.name="codex.tool_result"',
    end: /\bevent\.timestamp=|codex_otel\.trace_safe/,
    status: 'Process exited with code ',
  },
  createReader() {
    const [stream, rollout] = [new StreamReader(), new RolloutReader()];
    return (record, source) => rollout.read(record) ?? stream.read(record, source);
  },
  getSessionDirectories: (env) => [join(getCodexHome(env), 'sessions')],
  getArchiveDirectories: (env) => [join(getCodexHome(env), 'archived_sessions')],
  parseInvocation,
  hookAdapter,
  processAdapter,
  findSessionFile,
};
