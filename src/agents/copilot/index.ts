import type { Agent } from '../agent.js';
import { hookAdapter } from './hook-adapter.js';
import { parseInvocation } from './invocation.js';
import { CopilotReader } from './reader.js';
import { findSessionFile, getSessionDirectories } from './session-files.js';

export const copilot: Agent = {
  name: 'copilot',
  title: 'Copilot CLI',
  resumesOnTaskEnd: true,
  showsOpenCalls: true,
  reportsUsageLate: true,
  toolOutputDirectory: 'rewind-file-snapshots',
  createReader() {
    const reader = new CopilotReader();
    return (record) => reader.read(record);
  },
  getSessionDirectories,
  parseInvocation,
  findSessionFile,
  hookAdapter,
  processAdapter: {
    programPattern: /(?:^|\/)copilot$|\/@github\/copilot\//,
    sessionIdVariable: 'COPILOT_AGENT_SESSION_ID',
    isFoundBySessionFile: true,
  },
};
