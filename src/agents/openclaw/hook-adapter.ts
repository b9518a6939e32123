import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { asNumber, asRecord } from '../../core/json.js';
import { type GuardedRun, type GuardOptions, HOOK_LABEL, type HookAdapter, readCommandEvent } from '../hook-adapter.js';
import { writePluginLoader } from '../plugin-loader.js';
import { parseCommand } from './invocation.js';
import { getStateDirectory } from './session-files.js';

const ENVIRONMENT_CHANGE =
  /^(?:HOME|OPENCLAW_(?:HOME|STATE_DIR|CONFIG_PATH|INCLUDE_ROOTS))=|(?:^|\/)(?:sudo|doas|dotenvx?|direnv)$|^(?:-i|--ignore-environment)$/;

/** OpenClaw has plugins instead of hooks. openclaw-plugin.entry.ts sends the payload that is read here. */
export const hookAdapter: HookAdapter = {
  readEvent(payload) {
    if (payload.hook_event_name !== 'before_tool_call') return undefined;
    const { background, timeoutSeconds } = asRecord(payload.tool_input);
    return readCommandEvent(payload, {
      background: background === true,
      selfLimiting: Boolean(asNumber(timeoutSeconds)),
    });
  },
  createResponse: (_, reason) => ({ reason }),
  waitsForPipes: false,
  yieldsRunningCommands: true,
  backgroundParameter: 'background',
  enableGuard,
};

/** Plugins are named only in the configuration, so the run gets one that includes the user's and adds the plugin. */
async function enableGuard({ argv, env, cwd, hookCommand, rules, tempDirectory }: GuardOptions): Promise<GuardedRun> {
  const stateDirectory = getStateDirectory({ argv, env, cwd });
  const userConfigPath = resolve(cwd, env.OPENCLAW_CONFIG_PATH || join(stateDirectory, 'openclaw.json'));
  const obstacle = findGuardObstacle(argv, userConfigPath);
  if (obstacle) return { notices: [`--guard has no effect: ${obstacle}.`] };
  const pluginDirectory = join(tempDirectory, HOOK_LABEL);
  mkdirSync(pluginDirectory);
  writePluginLoader(join(pluginDirectory, 'index.mjs'), 'openclaw-plugin.js', { hookCommand, rules });
  const files = {
    [`${HOOK_LABEL}/package.json`]: { name: HOOK_LABEL, version: '1.0.0', openclaw: { extensions: ['./index.mjs'] } },
    [`${HOOK_LABEL}/openclaw.plugin.json`]: {
      id: HOOK_LABEL,
      activation: { onStartup: true },
      configSchema: { type: 'object' },
    },
    'openclaw.json': {
      $include: userConfigPath,
      plugins: {
        load: { paths: [pluginDirectory] },
        entries: { [HOOK_LABEL]: { enabled: true, hooks: { allowConversationAccess: true } } },
      },
    },
  };
  for (const [name, value] of Object.entries(files)) writeFileSync(join(tempDirectory, name), JSON.stringify(value));
  return {
    env: {
      OPENCLAW_STATE_DIR: stateDirectory,
      OPENCLAW_CONFIG_PATH: join(tempDirectory, 'openclaw.json'),
      OPENCLAW_INCLUDE_ROOTS: [dirname(userConfigPath), env.OPENCLAW_INCLUDE_ROOTS].filter(Boolean).join(delimiter),
    },
    notices: [],
  };
}

/** Also set where the configuration that OpenClaw would load is not known, as another would change the user's run. */
function findGuardObstacle(argv: readonly string[], userConfigPath: string): string | undefined {
  const command = parseCommand(argv);
  if (command?.mode !== 'local') return 'OpenClaw runs the hooks of a plugin only in `agent --local`';
  const word = command.prefix.find((each) => ENVIRONMENT_CHANGE.test(each));
  if (word)
    return `\`${word.split('=')[0]}\` may select another configuration; set the environment of stuckwatch instead`;
  return existsSync(userConfigPath) ? undefined : `there is no ${userConfigPath} to add the plugin to`;
}
