import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { AGENTS } from '../agents/index.js';
import type { RuleId } from '../core/findings.js';
import { quoteShellWord } from '../core/shell-quote.js';
import { CLI_PATH } from './hook-command.js';
import { PROMPT_RULES, renderPromptRules } from './prompt-rules.js';

export interface GuardOptions {
  argv: readonly string[];
  env: NodeJS.ProcessEnv;
  disable?: readonly RuleId[] | undefined;
  /** The agent's working directory. */
  cwd?: string | undefined;
  /** Also registers the MCP server. */
  mcp?: boolean | undefined;
}

export interface Guard {
  argv: string[];
  env: NodeJS.ProcessEnv;
  /** Warnings for the user about what is not guarded, and why. */
  notices: string[];
  /** Removes the run's temporary files. Call it after the last attempt. */
  cleanUp(): void;
}

/** Returns `argv` and `env` with the hooks and prompt rules enabled for this run only. Changes no user file. */
export async function applyGuard({ argv, env, disable = [], cwd = process.cwd(), mcp }: GuardOptions): Promise<Guard> {
  const agent = AGENTS.find((candidate) => candidate.parseInvocation(argv));
  if (!agent) {
    const names = AGENTS.map(({ name }) => name).join(', ');
    const notice = `--guard has no effect: \`${basename(argv[0] ?? '')}\` does not start an agent (${names}) directly. Use \`stuckwatch install\` where the agent runs.`;
    return { argv: [...argv], env, notices: [notice], cleanUp() {} };
  }
  const tempDirectory = mkdtempSync(join(tmpdir(), 'stuckwatch-guard-'));
  const cleanUp = (): void => rmSync(tempDirectory, { recursive: true, force: true });
  try {
    // The agent may run as another user.
    chmodSync(tempDirectory, 0o755);
    const [guardDirectory, binDirectory] = [join(tempDirectory, 'guard'), join(tempDirectory, 'bin')];
    for (const path of [guardDirectory, binDirectory]) mkdirSync(path);
    const cliCommand = [process.execPath, CLI_PATH].map(quoteShellWord).join(' ');
    // Prompt rules and denials recommend `stuckwatch job`, so `stuckwatch` must be on PATH.
    writeFileSync(join(binDirectory, 'stuckwatch'), `#!/bin/sh\nexec ${cliCommand} "$@"\n`, { mode: 0o755 });
    const command = {
      argv,
      env,
      cwd,
      programIndex: findProgramIndex(argv, (words) => agent.parseInvocation(words) !== undefined),
    };
    const { blocksCommands, toolObstacle } = (await agent.hookAdapter.findJobObstacles?.(command)) ?? {
      toolObstacle: `${agent.title} cannot be given an MCP server for one run`,
    };
    const jobAccess = mcp && !toolObstacle ? 'tools' : blocksCommands ? 'none' : 'shell';
    const guarded = await agent.hookAdapter.enableGuard({
      ...command,
      hookCommand: `${cliCommand} hook`,
      mcpArgv: mcp ? [process.execPath, CLI_PATH, 'mcp'] : undefined,
      rules: renderPromptRules(disable, PROMPT_RULES, jobAccess),
      tempDirectory: guardDirectory,
    });
    return {
      argv: guarded.argv ?? [...argv],
      env: {
        ...env,
        ...guarded.env,
        ...(env.PATH && { PATH: `${env.PATH}${delimiter}${binDirectory}` }),
        STUCKWATCH_DISABLE: disable.join(),
        STUCKWATCH_JOB_ACCESS: jobAccess,
      },
      notices: [
        ...guarded.notices,
        ...(mcp && toolObstacle ? [`--mcp: the agent cannot call the job tools: ${toolObstacle}.`] : []),
      ],
      cleanUp,
    };
  } catch (error) {
    cleanUp();
    throw error;
  }
}

/** Returns the index in `argv` of the last word before the agent's own arguments. */
function findProgramIndex(argv: readonly string[], startsAgent: (words: string[]) => boolean): number {
  const index = argv.findIndex((_, endIndex) => startsAgent(argv.slice(0, endIndex + 1)));
  // In `npm exec claude -- …`, the arguments before `--` belong to npm.
  const isRunByNpm = argv.slice(0, index).some((word) => basename(word) === 'npm');
  return isRunByNpm && argv.indexOf('--') > index ? argv.indexOf('--') : index;
}
