import { resolve } from 'node:path';
import type { Environment } from '../agents/agent.js';
import type { CommandEvent, HookAdapter } from '../agents/hook-adapter.js';
import { findHangs } from '../analysis/rules/check-command.js';
import { findToolHazards } from '../analysis/rules/tool-hazards.js';
import type { AgentShell } from '../core/agent-shell.js';
import type { Hazard, RuleId } from '../core/findings.js';
import { HOOK_DENIAL_MESSAGE } from '../core/hook-denial.js';
import { type JobAccess, START_JOB_ADVICE } from '../core/job-access.js';
import { quoteShellWord } from '../core/shell-quote.js';
import { readPackageScript } from './package-script.js';

// A denial is model input, so these limits bound its token cost.
const MAX_HAZARD_COUNT = 4;
const MAX_EVIDENCE_LENGTH = 160;
const MAX_REPLACEMENT_LENGTH = 8000;

export interface HookContext {
  disable: readonly RuleId[];
  /** The hook's environment, which it inherits from the agent. */
  env: Environment;
  /** The agent's working directory. */
  cwd: string | undefined;
  /** Set by `run --guard`. */
  jobAccess?: JobAccess | undefined;
}

/** Returns the denial message if `event.command` would hang on this agent. An unparsable command has no hazards. */
export function getDenyReason(event: CommandEvent, adapter: HookAdapter, context: HookContext): string | undefined {
  const hazards = findBlockingHazards(event, adapter, context);
  if (hazards.length === 0) return undefined;
  const hazardLines = hazards.slice(0, MAX_HAZARD_COUNT).map(({ rule, evidence, message, fix }) => {
    const excerpt = evidence.length > MAX_EVIDENCE_LENGTH ? `${evidence.slice(0, MAX_EVIDENCE_LENGTH)}…` : evidence;
    return `- ${rule}: ${excerpt.replace(/\s+/g, ' ').toWellFormed()}\n  ${message} ${fix.replace(START_JOB_ADVICE.shell, START_JOB_ADVICE[context.jobAccess ?? 'shell'])}`;
  });
  return [`${HOOK_DENIAL_MESSAGE} None of it was run.`, ...hazardLines]
    .concat(suggestReplacement(event, hazards, adapter, context))
    .join('\n');
}

const findBlockingHazards = (event: CommandEvent, adapter: HookAdapter, context: HookContext): Hazard[] =>
  findToolHazards(event, adapter, {
    // A server that survives `kill` is a leftover process. It blocks only if it holds the output pipe.
    disable: [...context.disable, 'wrapper-kill'],
    shell: describeShell(event.command, adapter, context),
  });

function describeShell(command: string, adapter: HookAdapter, { env, cwd }: HookContext): AgentShell {
  return {
    ...(adapter.describeShell?.(command, env) ?? { variables: env }),
    readPackageScript: (directory, name) => (cwd ? readPackageScript(resolve(cwd, directory), name) : undefined),
  };
}

/** Returns message lines that suggest an equivalent call that this hook allows, if one can be generated. */
function suggestReplacement(
  event: CommandEvent,
  hazards: Hazard[],
  adapter: HookAdapter,
  context: HookContext,
): string[] {
  const { command, background } = event;
  const isAllowed = (changes: Partial<CommandEvent>): boolean =>
    findBlockingHazards({ ...event, ...changes }, adapter, context).length === 0;
  const hasEndless = hazards.some(({ rule }) => rule === 'endless-command');
  // Prefers the rewrite that also fixes non-blocking hazards, such as a `kill` that misses the server.
  const shell = describeShell(command, adapter, context);
  const rewritten =
    findHangs(command, { background, disable: context.disable, shell })[0]?.replacement ?? hazards[0]?.replacement;
  if (rewritten === undefined && hasEndless && adapter.backgroundParameter && isAllowed({ background: true })) {
    return [
      `Run the same command again with ${adapter.backgroundParameter} set to true, and stop it when you are done.`,
    ];
  }
  const shellCommand = `bash -c ${quoteShellWord(command)}`;
  const isSingleServer = hasEndless && hazards.length === 1 && command.trimEnd().length === hazards[0]?.end;
  const replacement = [
    rewritten,
    isSingleServer
      ? `timeout 3600 ${shellCommand} >>/tmp/server.log 2>&1 & echo "pid $!, output in /tmp/server.log"`
      : undefined,
    // This also covers the work around a loop. For any other hang, a timeout would only postpone the failure.
    hazards.some(({ rule }) => rule === 'unbounded-loop') ? `timeout 3600 ${shellCommand}` : undefined,
  ].find(
    (candidate) =>
      candidate !== undefined && candidate.length <= MAX_REPLACEMENT_LENGTH && isAllowed({ command: candidate }),
  );
  return replacement === undefined ? [] : ['Run this instead:', '```sh', replacement, '```'];
}
