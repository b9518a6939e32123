import { basename } from 'node:path';
import type { Agent, Invocation } from '../agents/agent.js';
import { findProgramIndex, isLauncher } from '../agents/command-line.js';
import { AGENTS } from '../agents/index.js';
import { UsageError } from '../core/usage-error.js';

export interface Launch {
  agent: Agent;
  invocation: Invocation;
  argv: readonly string[];
}

/** Terminating one of these does not terminate the agent, so a resumed session could run concurrently with it. */
const REMOTE_RUNNERS = new Set(['docker', 'podman', 'nerdctl', 'kubectl', 'ssh']);

/** The agent that a command line starts, if it names one. */
export function detectLaunch(argv: readonly string[]): Launch | undefined {
  for (const agent of AGENTS) {
    const invocation = agent.parseInvocation(argv);
    if (invocation) return { agent, invocation, argv };
  }
  return undefined;
}

/** For a script that passes its options to `agent`, as in `./agent.sh -p PROMPT`: parses them as the agent's own. */
export function parseScriptInvocation(argv: readonly string[], agent: Agent): Invocation | undefined {
  const scriptIndex = findAgentIndex(argv);
  const firstOptionIndex = argv.findIndex((word, index) => index > scriptIndex && word.startsWith('-'));
  const isOpaque = argv.some((word) => REMOTE_RUNNERS.has(basename(word)) || basename(word) === agent.name);
  if (firstOptionIndex < 1 || isOpaque || /^(?:ba|z|da)?sh$/.test(basename(argv[firstOptionIndex - 1] as string)))
    return undefined;
  const invocation = agent.parseInvocation([agent.name, ...argv.slice(firstOptionIndex)]);
  if (!invocation?.headless && !invocation?.hasExternalInput) return undefined;
  return {
    ...invocation,
    buildResumeArgv: (...parameters) => [
      ...argv.slice(0, firstOptionIndex),
      ...invocation.buildResumeArgv(...parameters).slice(1),
    ],
  };
}

/** The index of the first word behind the launchers: the agent's program, or a script. */
export const findAgentIndex = (argv: readonly string[]): number =>
  findProgramIndex(argv, (word) => !isLauncher(word)) ?? 0;

/** Throws if the command line shows that a limit on cost or tokens would have no effect. */
export function assertLimitsEnforceable({
  command,
  maxCost,
  maxTokens,
}: {
  command: readonly string[];
  maxCost?: number | undefined;
  maxTokens?: number | undefined;
}): void {
  if (maxCost === undefined && maxTokens === undefined) return;
  const obstacle = findUsageObstacle(command);
  if (obstacle)
    throw new UsageError(`${maxCost === undefined ? '--max-tokens' : '--max-cost'} cannot be enforced: ${obstacle}`);
}

/** Why the usage of the agent that `argv` starts cannot be read while it runs, if the command line shows that. */
function findUsageObstacle(argv: readonly string[]): string | undefined {
  const launch = detectLaunch(argv);
  if (launch) return launch.invocation.usageObstacle;
  const runner = argv[findProgramIndex(argv, (word) => REMOTE_RUNNERS.has(basename(word))) ?? -1];
  if (runner === undefined) return undefined;
  const inner = argv
    .map((_, index) => detectLaunch(argv.slice(index)))
    .findLast((each) => each?.invocation.hasExternalInput === false && each.invocation.headless !== false);
  if (!inner || (inner.invocation.output === 'events' && !inner.agent.reportsUsageLate))
    return inner?.invocation.usageObstacle;
  return `${inner.agent.title} writes its live usage to a session file, which cannot be read behind ${basename(runner)}`;
}
