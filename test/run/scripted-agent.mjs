// A scripted fake of Claude Code, with real processes and its stream format. For behaviour that the real CLI cannot
// produce on demand, and for many concurrent runs.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const args = process.argv.slice(2);
const session_id = `session-${basename(process.cwd())}`;
let idCounter = 0;

const emit = (record) => process.stdout.write(`${JSON.stringify({ ...record, session_id })}\n`);
const emitAssistantMessage = (block, usage) =>
  emit({ type: 'assistant', message: { id: `m${++idCounter}`, model: 'claude-sonnet-4-5', content: [block], usage } });

function call(name, input) {
  const id = `call${++idCounter}`;
  emitAssistantMessage({ type: 'tool_use', id, name, input });
  return (content, detail, is_error) =>
    emit({
      type: 'user',
      message: { content: [{ type: 'tool_result', tool_use_id: id, content, is_error }] },
      tool_use_result: detail,
    });
}

export const agent = {
  args,
  sessionId: session_id,
  resumed: args.includes('--resume'),
  emit,
  call,
  sleep,
  spawn,
  writeFileSync,
  appendFileSync,
  mkdirSync,
  readStdin: () => readFileSync(0, 'utf8'),
  forever: () => sleep(2 ** 30),
  init: () => emit({ type: 'system', subtype: 'init', cwd: process.cwd(), claude_code_version: '2.1.358' }),
  spend: (tokens) => emitAssistantMessage({ type: 'thinking' }, { input_tokens: tokens }),
  /** Appends a message to its session file. */
  record(type, message) {
    const project = `${process.env.HOME}/.claude/projects/app`;
    const record = { type, message, sessionId: session_id, timestamp: new Date().toISOString() };
    mkdirSync(project, { recursive: true });
    appendFileSync(`${project}/${session_id}.jsonl`, `${JSON.stringify(record)}\n`);
  },
  finish(text, result) {
    emitAssistantMessage({ type: 'text', text });
    emit({ type: 'result', subtype: 'success', result: text, ...result });
  },
  /** Runs a command in the foreground. With `pipes` the call lasts until they close, as on OpenCode and Gemini CLI. */
  async shell(command, { pipes = false, ...input } = {}) {
    const emitResult = call('Bash', { command, ...input });
    const output = pipes ? 'pipe' : 'ignore';
    const child = spawn('bash', ['-c', command], { detached: true, stdio: ['ignore', output, output] });
    child.stdout?.resume();
    child.stderr?.resume();
    await once(child, 'close');
    emitResult('ok');
  },
  /** Starts a background task. `ended` gives its exit code, or `null` for a signal. `stdin: 'pipe'` stays open. */
  task(command, { stdin = 'ignore' } = {}) {
    const emitResult = call('Bash', { command, run_in_background: true });
    const id = `b${++idCounter}`;
    mkdirSync('tasks', { recursive: true });
    const file = resolve(`tasks/${id}.output`);
    const fd = openSync(file, 'a');
    const child = spawn('bash', ['-c', command], { detached: true, stdio: [stdin, fd, fd] });
    emitResult(`Command running in background with ID: ${id}. Output is being written to: ${file}`, {
      backgroundTaskId: id,
    });
    const ended = once(child, 'exit').then(([code]) => {
      emit({ type: 'system', subtype: 'task_notification', task_id: id, status: code === 0 ? 'completed' : 'failed' });
      return code;
    });
    return { id, ended, pid: child.pid };
  },
  /** Ends the turn on a task, and reports its exit code when it ends. */
  async waitFor(command, options) {
    const { ended } = agent.task(command, options);
    agent.finish("I'll wait for it to finish.");
    const code = await ended;
    agent.init();
    agent.finish(`The task ended with ${code}.`);
  },
};
