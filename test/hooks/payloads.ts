import { handleHookEvent } from '../../src/hooks/answer.js';

type Fields = Record<string, unknown>;

const createPayloadFactory =
  (hook_event_name: string, tool_name: string, extraFields?: Fields) => (command: string, input?: Fields) => ({
    hook_event_name,
    tool_name,
    tool_input: { command, ...input },
    ...extraFields,
  });

/** Factories for the hook payload of a shell call, by agent. */
export const shellPayloads = {
  claude: createPayloadFactory('PreToolUse', 'Bash'),
  monitor: createPayloadFactory('PreToolUse', 'Monitor'),
  codex: createPayloadFactory('PreToolUse', 'Bash', { turn_id: 'turn' }),
  gemini: createPayloadFactory('BeforeTool', 'run_shell_command'),
  opencode: createPayloadFactory('tool.execute.before', 'bash'),
};

export const LOOP = 'until [ -f ready ]; do sleep 1; done';

/** Returns the deny or block reason from any agent's response format. */
export async function getHookReason(payload: Fields, env: Record<string, string> = {}) {
  const response = (await handleHookEvent(payload, { STUCKWATCH_DISABLE: '', ...env })) as
    | { reason?: string; hookSpecificOutput?: Fields }
    | undefined;
  return response?.reason ?? (response?.hookSpecificOutput?.permissionDecisionReason as string | undefined);
}

export const extractReplacement = (reason = '') => /\n```sh\n([\s\S]*)\n```$/.exec(reason)?.[1];
