import type { Agent } from '../agent.js';
import { hookAdapter } from './hook-adapter.js';
import { parseInvocation } from './invocation.js';
import { processAdapter } from './process-adapter.js';
import { OpenCodeReader } from './reader.js';
import { findSessionFile, getSessionDirectories } from './session-files.js';
import { store } from './store.js';
import { addStoredRecords } from './store-reader.js';

export const opencode: Agent = {
  name: 'opencode',
  title: 'OpenCode',
  resumesOnTaskEnd: false,
  showsOpenCalls: false,
  createReader() {
    const reader = new OpenCodeReader();
    return addStoredRecords((record) => reader.read(record));
  },
  parseInvocation,
  hookAdapter,
  processAdapter,
  store,
  getSessionDirectories,
  findSessionFile,
};
