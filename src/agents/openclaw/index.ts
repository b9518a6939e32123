import type { Agent } from '../agent.js';
import { hookAdapter } from './hook-adapter.js';
import { parseInvocation } from './invocation.js';
import { createReader } from './reader.js';
import { findSessionFile, getSessionDirectories } from './session-files.js';
import { store } from './store.js';

export const openclaw: Agent = {
  name: 'openclaw',
  title: 'OpenClaw',
  resumesOnTaskEnd: false,
  showsOpenCalls: true,
  lacksShellTimeout: true,
  killsTasksAtExit: true,
  store,
  diagnosticLogPattern: /\/sessions\/[^/]+\.trajectory\.jsonl$/,
  createReader,
  getSessionDirectories,
  parseInvocation,
  findSessionFile,
  hookAdapter,
  processAdapter: {
    programPattern: /(?:^|\/)openclaw(?:-[a-z-]+|\.mjs)?$|\/openclaw\/dist\/(?:entry|index)\.js$/,
    isFoundBySessionFile: true,
  },
};
