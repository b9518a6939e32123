import type { AgentShell, ShellCall, ShellTool } from '../../core/agent-shell.js';
import type { Hazard, RuleId } from '../../core/findings.js';
import { computeCommandFacts } from '../shell/command-facts.js';
import { findHangs } from './check-command.js';

/** The hazards of `call` that remain when `tool` runs it in `shell`. */
export function findToolHazards(
  call: ShellCall,
  tool: ShellTool,
  { disable, shell }: { disable: readonly RuleId[]; shell: AgentShell },
): Hazard[] {
  const { command, background, selfLimiting } = call;
  if (selfLimiting && background) return [];
  const skippedRules = [...disable, ...getRulesBoundedByTool(call)];
  if (!tool.waitsForPipes) skippedRules.push('pipe-holder');
  return findHangs(command, { background, disable: skippedRules, shell }).filter(
    (hazard) => !(tool.yieldsRunningCommands && hazard.rule === 'endless-command' && !isLogFollower(hazard)),
  );
}

/** The rules whose hazards the timeout of `call` ends. */
export const getRulesBoundedByTool = ({ hasTimeout, selfLimiting }: ShellCall): RuleId[] =>
  selfLimiting ? ['endless-command', 'unbounded-loop'] : hasTimeout ? ['endless-command'] : [];

function isLogFollower({ evidence }: Hazard): boolean {
  const { lifetime } = computeCommandFacts(evidence);
  return lifetime.kind === 'endless' && lifetime.role === 'follower';
}
