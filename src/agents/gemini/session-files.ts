import { readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { asRecord, asString } from '../../core/json.js';
import type { Environment, LiveAgent } from '../agent.js';
import { listProcessDirectories, readProcessList, tryRead } from '../live-processes.js';
import { describeProcess } from './invocation.js';

const getGeminiDirectory = (env: Environment): string => join(env.GEMINI_CLI_HOME || env.HOME || homedir(), '.gemini');

export const getSessionDirectories = (env: Environment): string[] => [join(getGeminiDirectory(env), 'tmp')];

/**
 * Gemini CLI neither holds its file open nor records its pid. Without `sessionId`, a file matches only if it is the
 * project's only file written since `startedAt`, it contains this run's prompt, and no other Gemini CLI runs in `cwd`.
 */
export function findSessionFile({ env, cwd, startedAt, sessionId, pids }: LiveAgent): string | undefined {
  const chatsDirectory = join(getGeminiDirectory(env), 'tmp', getProjectName(env, cwd), 'chats');
  const suffix = sessionId === undefined ? '.jsonl' : `-${sessionId.slice(0, 8)}.jsonl`;
  const [file, ...others] = (tryRead(() => readdirSync(chatsDirectory)) ?? [])
    .filter((name) => name.startsWith('session-') && name.endsWith(suffix))
    .map((name) => join(chatsDirectory, name))
    .filter((path) => sessionId !== undefined || (tryRead(() => statSync(path).mtimeMs) ?? 0) >= startedAt);
  if (file === undefined || others.length > 0) return undefined;
  if (sessionId !== undefined) return file;

  const running = listGeminiProcesses(cwd);
  if (running.length === 0 || running.some(({ pid }) => !pids.includes(pid))) return undefined;
  const prompt = JSON.stringify(running[0]?.prompt ?? '').slice(1, -1);
  return tryRead(() => readFileSync(file, 'utf8'))?.includes(prompt) ? file : undefined;
}

function getProjectName(env: Environment, cwd: string): string {
  const registry = tryRead(() => JSON.parse(readFileSync(join(getGeminiDirectory(env), 'projects.json'), 'utf8')));
  return (
    asString(asRecord(asRecord(registry).projects)[cwd]) ??
    process.getBuiltinModule('node:crypto').createHash('sha256').update(cwd).digest('hex')
  );
}

function listGeminiProcesses(cwd: string): { pid: number; prompt: string | undefined }[] {
  return (listProcessDirectories() ?? []).flatMap((entry) => {
    const found = entry.cwd === cwd ? describeProcess(readProcessList(entry.pid, 'cmdline')) : undefined;
    return found ? [{ pid: entry.pid, ...found }] : [];
  });
}
