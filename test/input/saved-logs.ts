// Builds small saved logs, and scans them.
import { Readable } from 'node:stream';
import { scan } from '../../src/scan/scan.js';
import { createResultRecord, createSystemRecord } from '../agents/claude/records.js';

export const scanLog = async (log: string | Buffer) => (await scan(Readable.from([log]))).sessions;
export const getVerdicts = async (log: string | Buffer) => (await scanLog(log)).map(({ verdict }) => verdict);

export const joinLines = (...lines) =>
  `${lines
    .flat()
    .map((line) => (typeof line === 'string' ? line : JSON.stringify(line)))
    .join('\n')}\n`;
export const addPrefix = (prefix: string, ...lines) =>
  joinLines(...lines)
    .replace(/^(?=.)/gm, prefix)
    .trimEnd();
export const formatTime = (minutes: number) => new Date(Date.UTC(2026, 0, 1, 0, minutes)).toISOString();

export const createClaudeRun = (records, { result = '', id = 'session-1' } = {}) =>
  [
    createSystemRecord('init', { claude_code_version: '2.1.231' }),
    ...records,
    ...(result ? [createResultRecord(result)] : []),
  ].map((record) => ({ ...record, session_id: id }));

export const createThreadStart = (id: string) => [{ type: 'thread.started', thread_id: id }, { type: 'turn.started' }];
export const createCommandStart = (index: number, command: string) => ({
  type: 'item.started',
  item: { id: `item_${index}`, type: 'command_execution', command, exit_code: null, status: 'in_progress' },
});
export const createCommandEnd = (index: number, command: string, output = '') => ({
  type: 'item.completed',
  item: {
    id: `item_${index}`,
    type: 'command_execution',
    command,
    aggregated_output: output,
    exit_code: 0,
    status: 'completed',
  },
});
export const createThreadEnd = (text = 'The bug is fixed and all tests pass.') => [
  { type: 'item.completed', item: { id: 'item_99', type: 'agent_message', text } },
  { type: 'turn.completed', usage: { input_tokens: 10, output_tokens: 1 } },
];
