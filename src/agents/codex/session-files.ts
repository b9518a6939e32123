import { globSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Environment, LiveAgent } from '../agent.js';
import { getCodexHome } from './hook-settings.js';

const UUID_V7 = /^([\da-f]{8})-([\da-f]{4})-7[\da-f-]{21}$/;

export function findSessionFile({ listOpenFiles, env, sessionId = '' }: LiveAgent): string | undefined {
  // Codex holds its file open. A name starts with the time, so the files of its subagents sort after its own.
  const [openFile] = listOpenFiles()
    .filter((path) => basename(path).startsWith('rollout-') && path.endsWith(`${sessionId}.jsonl`))
    .sort();
  return openFile ?? findFileById(env, sessionId);
}

/** For a process that has already exited. The id holds the creation time, whose local date names the directory. */
function findFileById(env: Environment, sessionId: string): string | undefined {
  const [, high, low] = UUID_V7.exec(sessionId) ?? [];
  if (high === undefined) return undefined;
  const created = new Date(Number.parseInt(`${high}${low}`, 16));
  const dateParts = [created.getFullYear(), created.getMonth() + 1, created.getDate()];
  const directory = join(getCodexHome(env), 'sessions', ...dateParts.map((part) => String(part).padStart(2, '0')));
  const [name] = globSync(`rollout-*-${sessionId}.jsonl`, { cwd: directory });
  return name && join(directory, name);
}
