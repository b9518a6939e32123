import type { Environment } from '../agents/agent.js';
import type { HookAdapter, HookEvent } from '../agents/hook-adapter.js';
import { AGENTS } from '../agents/index.js';
import { parseDisabledRules } from '../core/disabled-rules.js';
import { asString, type JsonRecord } from '../core/json.js';
import { loadConfig } from '../storage/find-config.js';
import type { HookContext } from './deny-command.js';
import { PROMPT_RULES, renderPromptRules } from './prompt-rules.js';

/**
 * Returns the response to `payload` in the sending agent's format, or `undefined` for no response. `passiveMessage` is
 * a message already classified as passive.
 */
export async function handleHookEvent(
  payload: JsonRecord,
  env: Environment,
  passiveMessage?: string,
): Promise<JsonRecord | undefined> {
  for (const agent of AGENTS) {
    const event = agent.hookAdapter.readEvent(payload, env);
    if (!event) continue;
    // Set by `run --guard`, which has read the config file already.
    const disable =
      env.STUCKWATCH_DISABLE === undefined
        ? (await loadConfig(undefined, asString(payload.cwd))).disabledRules
        : parseDisabledRules(env.STUCKWATCH_DISABLE.split(',').filter(Boolean));
    const jobAccess = (['tools', 'none'] as const).find((access) => access === env.STUCKWATCH_JOB_ACCESS);
    const text = await getResponseText(
      event,
      agent,
      { disable, env, cwd: asString(payload.cwd), jobAccess },
      passiveMessage,
    );
    return text ? agent.hookAdapter.createResponse(event.kind, text) : undefined;
  }
  return undefined;
}

async function getResponseText(
  event: HookEvent,
  agent: { resumesOnTaskEnd: boolean; hookAdapter: HookAdapter },
  context: HookContext,
  passiveMessage: string | undefined,
): Promise<string | undefined> {
  if (event.kind === 'start') return renderPromptRules(context.disable, PROMPT_RULES, context.jobAccess);
  if (event.kind === 'command')
    return (await import('./deny-command.js')).getDenyReason(event, agent.hookAdapter, context);
  return event.wasBlocked
    ? undefined
    : (await import('./block-stop.js')).getBlockReason(event, agent, context, passiveMessage);
}
