import { dirname, join } from 'node:path';
import { asRecord } from '../../core/json.js';
import {
  createHookResponse,
  HOOK_LABEL,
  HOOK_TIMEOUT_SECONDS,
  type HookAdapter,
  readCommandEvent,
  readStopEvent,
} from '../hook-adapter.js';
import { getSessionDirectories } from './session-files.js';

const SHELL_TOOL = 'run_shell_command';

export const hookAdapter: HookAdapter = {
  readEvent(payload) {
    if (payload.hook_event_name === 'AfterAgent') return readStopEvent(payload, payload.prompt_response);
    if (payload.hook_event_name !== 'BeforeTool' || payload.tool_name !== SHELL_TOOL) return undefined;
    return readCommandEvent(payload, { background: asRecord(payload.tool_input).is_background === true });
  },
  createResponse: (event, text) =>
    event === 'command' ? { decision: 'deny', reason: text } : createHookResponse(event, text),
  // It sets `core.editor` to an empty string, so Git fails instead of starting an editor unless GIT_EDITOR names one.
  describeShell: (_, env) => ({ variables: { GIT_EDITOR: 'false', ...env } }),
  waitsForPipes: true,
  yieldsRunningCommands: false,
  backgroundParameter: 'is_background',
  settings: {
    getFiles: (project, env) => ({
      project: join(project, '.gemini', 'settings.json'),
      user: join(dirname(getSessionDirectories(env)[0] as string), 'settings.json'),
    }),
    getProjectDirectoryExpression: () => '"${GEMINI_PROJECT_DIR:-.}"',
    createEntries(command) {
      const hooks = [{ type: 'command', command, timeout: HOOK_TIMEOUT_SECONDS * 1000, name: HOOK_LABEL }];
      return { BeforeTool: { matcher: SHELL_TOOL, hooks }, AfterAgent: { hooks } };
    },
    allowsComments: true,
    locateMcpServers: ({ hooksFile }) => ({ file: hooksFile, format: 'jsonc', memberPath: ['mcpServers'] }),
    userInstruction: "Gemini CLI runs a project's hooks only in a directory that you have trusted.",
  },
  enableGuard: async () => ({
    notices: [
      '--guard has no effect: Gemini CLI takes hooks from its settings. Use `stuckwatch install --agent gemini`.',
    ],
  }),
};
