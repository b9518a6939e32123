// Claude Code session files, with the key order and the mix of records that real ones have.
import {
  generateBase64,
  generateCode,
  generateFileName,
  generateOutput,
  generateProse,
  generateShellCommand,
} from './content.js';
import { createRandom } from './random.js';

const BYTE_FRACTIONS = { result: 0.46, progress: 0.24, call: 0.1, thinking: 0.09, text: 0.04, other: 0.07 };
const COMMANDS_PER_MB = 23;

type Kind = keyof typeof BYTE_FRACTIONS;

/** One session's lines, about `bytes` in all, with the kind of each. One session in ten ends on an unbounded watcher. */
function generateSessionLines(seed: number, bytes: number): { kind: Kind; line: string }[] {
  const random = createRandom(seed);
  const sessionId = random.uuid();
  const lines: { kind: Kind; line: string }[] = [];
  const bytesByKind = { result: 0, progress: 0, call: 0, thinking: 0, text: 0, other: 0 };
  let totalBytes = 0;
  let commandCount = 0;
  let time = Date.UTC(2026, 2, 1) + seed * 3_600_000;
  let parentUuid: string | null = null;
  let requestId = '';
  let contextTokens = 20_000;

  const isBelowFraction = (kind: Kind) => bytesByKind[kind] < totalBytes * BYTE_FRACTIONS[kind];
  const getTimestamp = () => new Date(time).toISOString();
  const emit = (kind: Kind, record: object) => {
    const line = JSON.stringify(record);
    bytesByKind[kind] += Buffer.byteLength(line);
    totalBytes += Buffer.byteLength(line);
    lines.push({ kind, line });
  };
  const emitEntry = (kind: Kind, fields: object, after: object = {}) => {
    const uuid = random.uuid();
    time += random.size(800);
    const metadata = { userType: 'external', cwd: '/home/dev/app', sessionId, version: '2.1.37', gitBranch: 'main' };
    emit(kind, { parentUuid, isSidechain: false, ...metadata, ...fields, uuid, timestamp: getTimestamp(), ...after });
    parentUuid = uuid;
  };
  const message = (block: object, stop: string | null) => ({
    model: 'claude-opus-4-6',
    id: `msg_01${requestId}`,
    type: 'message',
    role: 'assistant',
    content: [block],
    stop_reason: stop,
    stop_sequence: null,
    usage: {
      input_tokens: 3,
      cache_creation_input_tokens: 1800,
      cache_read_input_tokens: contextTokens,
      cache_creation: { ephemeral_5m_input_tokens: 0, ephemeral_1h_input_tokens: 1800 },
      output_tokens: 240,
      service_tier: 'standard',
    },
  });
  const assistant = (kind: Kind, block: object, stop: string | null = null) =>
    emitEntry(kind, { message: message(block, stop), requestId: `req_01${requestId}`, type: 'assistant' });
  const startRequest = () => {
    requestId = random.token(22);
    contextTokens = 20_000 + ((contextTokens + random.int(3000)) % 150_000);
  };
  const prompt = () =>
    emitEntry('other', { type: 'user', message: { role: 'user', content: generateProse(random, random.size(300)) } });
  const endTurn = (text: string) => {
    startRequest();
    assistant('text', { type: 'text', text }, 'end_turn');
  };

  function progress(id: string) {
    const log = generateOutput(random, random.size(500));
    const nested = {
      type: 'assistant',
      timestamp: getTimestamp(),
      message: message({ type: 'text', text: log }, null),
    };
    const data = random.pick([
      { type: 'hook_progress', hookEvent: 'PostToolUse', hookName: 'PostToolUse:Read', command: 'callback' },
      { type: 'bash_progress', output: log.slice(-300), fullOutput: log, elapsedTimeSeconds: 3, totalLines: 12 },
      {
        type: 'agent_progress',
        message: nested,
        normalizedMessages: [],
        prompt: generateProse(random, 1200),
        agentId: 'a1b2c3d',
      },
    ]);
    emitEntry('progress', { type: 'progress', data, toolUseID: id, parentToolUseID: id });
  }

  function emitToolCall(name: string, input: object, content: string, toolUseResult: object) {
    const id = `toolu_01${random.token(22)}`;
    assistant('call', { type: 'tool_use', id, name, input }, 'tool_use');
    while (isBelowFraction('progress')) progress(id);
    const result = { tool_use_id: id, type: 'tool_result', content, ...(name === 'Bash' && { is_error: false }) };
    emitEntry('result', { type: 'user', message: { role: 'user', content: [result] } }, { toolUseResult });
  }

  function emitRandomToolCall() {
    const path = `/home/dev/app/${generateFileName(random)}`;
    if (commandCount < (totalBytes / 1e6) * COMMANDS_PER_MB) {
      commandCount++;
      const stdout = generateOutput(random, random.size(500, 1.2));
      const input = { command: generateShellCommand(random), description: generateProse(random, 40) };
      emitToolCall('Bash', input, stdout, { stdout, stderr: '', interrupted: false, isImage: false });
    } else if (isBelowFraction('result')) {
      const content = generateCode(random, random.size(3000));
      const numbered = content.split('\n').map((line, index) => `${String(index + 1).padStart(6)}→${line}`);
      const file = { filePath: path, content, numLines: numbered.length, startLine: 1, totalLines: numbered.length };
      emitToolCall('Read', { file_path: path }, numbered.join('\n'), { type: 'text', file });
    } else {
      const [before, after] = [generateCode(random, random.size(300)), generateCode(random, random.size(600))];
      const structuredPatch = [{ oldStart: 9, oldLines: 7, newStart: 9, newLines: 9, lines: after.split('\n') }];
      const details = {
        filePath: path,
        oldString: before,
        newString: after,
        originalFile: generateCode(random, 1500),
        structuredPatch,
      };
      const input = { replace_all: false, file_path: path, old_string: before, new_string: after };
      emitToolCall('Edit', input, `The file ${path} has been updated successfully.`, details);
    }
  }

  function snapshot() {
    const backup = () => [
      generateFileName(random),
      { backupFileName: `${random.token(16)}@v1`, version: 1, backupTime: getTimestamp() },
    ];
    const trackedFileBackups = Object.fromEntries(Array.from({ length: random.size(10) }, backup));
    const messageId = random.uuid();
    emit('other', {
      type: 'file-history-snapshot',
      messageId,
      snapshot: { messageId, trackedFileBackups, timestamp: getTimestamp() },
    });
  }

  prompt();
  while (totalBytes < bytes) {
    startRequest();
    if (isBelowFraction('thinking')) {
      const thinking = generateProse(random, random.size(600));
      assistant('thinking', { type: 'thinking', thinking, signature: generateBase64(random, 200 + thinking.length) });
    }
    if (isBelowFraction('text')) assistant('text', { type: 'text', text: generateProse(random, random.size(120)) });
    emitRandomToolCall();
    if (isBelowFraction('other')) snapshot();
    if (random.chance(0.08)) {
      endTurn(generateProse(random, random.size(900, 0.6)));
      prompt();
    }
  }
  if (seed % 10 === 0) {
    const input = { command: 'until gh pr checks 12 | grep -q pass; do sleep 30; done', run_in_background: true };
    emitToolCall('Bash', input, 'Command running in background with ID: b7f3a21', {
      stdout: '',
      backgroundTaskId: 'b7f3a21',
    });
    endTurn("I'll wait for the checks to finish.");
  } else endTurn('The change is made and the tests pass.');
  return lines;
}

export const generateSessionText = (seed: number, bytes: number) =>
  generateSessionLines(seed, bytes)
    .map(({ line }) => `${line}\n`)
    .join('');
