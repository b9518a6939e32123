import type { Invocation } from '../agent.js';
import {
  createProgramMatcher,
  findOption,
  getOptionsExcept,
  getPositionals,
  type ParsedCommand,
  splitCommand,
} from '../command-line.js';
import { OPTIONS } from './options.js';

const PROMPT_OPTIONS = ['-m', '--message', '--message-file'];
const EXEC_OBSTACLE = '`openclaw agent exec` cannot resume a session; use `openclaw agent --local`';
const REMOTE_OBSTACLE = 'another process runs the turn; use `openclaw agent --local`';
const isProgram = createProgramMatcher('openclaw', 'openclaw');
/** The process that runs the turn replaces its command line with a title. */
const isOpenClaw = (word: string): boolean => isProgram(word) || word === 'openclaw-agent';

interface Command extends ParsedCommand {
  /** `remote`: the Gateway or a container runs the turn, or the command is not `agent`. */
  mode: 'local' | 'exec' | 'remote';
}

export function parseCommand(argv: readonly string[]): Command | undefined {
  const parsed = splitCommand(argv, isOpenClaw, OPTIONS);
  if (!parsed) return undefined;
  const { prefix, args } = parsed;
  const [command, subcommand] = getPositionals(args);
  if (command !== 'agent' || findOption(args, '--container')) return { prefix, args, mode: 'remote' };
  return { prefix, args, mode: subcommand === 'exec' ? 'exec' : findOption(args, '--local') ? 'local' : 'remote' };
}

export function parseInvocation(argv: readonly string[]): Invocation | undefined {
  const command = parseCommand(argv);
  if (!command) return undefined;
  const { prefix, args, mode } = command;
  const [subcommand] = getPositionals(args);
  const commandIndex = args.findIndex(({ kind }) => kind === 'positional');
  return {
    output: mode !== 'remote' && findOption(args, '--json') ? 'document' : 'text',
    hasExternalInput: subcommand !== 'agent' && argv[0] !== 'openclaw-agent',
    headless: subcommand === 'agent',
    resumes: mode === 'local',
    sessionId: findOption(args, '--session-id')?.values[0],
    usageObstacle: mode === 'remote' ? REMOTE_OBSTACLE : undefined,
    findResumeObstacle: () => ({ local: undefined, exec: EXEC_OBSTACLE, remote: REMOTE_OBSTACLE })[mode],
    buildResumeArgv: (sessionId, message) => [
      ...prefix,
      ...args.slice(0, commandIndex + 1).flatMap(({ words }) => words),
      ...getOptionsExcept(args.slice(commandIndex + 1), ...PROMPT_OPTIONS, '--session-id'),
      ...['--session-id', sessionId, '--message', message],
    ],
  };
}
