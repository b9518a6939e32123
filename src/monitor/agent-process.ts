import { basename } from 'node:path';
import { AGENTS } from '../agents/index.js';
import { readProcLink } from '../process/procfs.js';
import type { ProcessInfo } from '../process/table.js';

/** The agent CLI that a process resembles. */
export function detectAgentName({ pid, name, argv }: ProcessInfo): string | undefined {
  const isInterpreter = /^(node|bun|deno)/.test(basename(argv[0] ?? ''));
  const script = isInterpreter ? argv.slice(1).find((word) => !word.startsWith('-')) : undefined;
  for (const path of [name, argv[0], script, readProcLink(`${pid}/exe`)]) {
    // The file name takes precedence over the directories above it.
    for (const text of path ? [basename(path), path] : []) {
      const agent = AGENTS.find(({ processAdapter }) => processAdapter.programPattern.test(text));
      if (agent) return agent.name;
    }
  }
  return undefined;
}
