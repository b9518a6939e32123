import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { AgentShell } from '../../core/agent-shell.js';
import { asArray, asRecord, asString, type JsonRecord } from '../../core/json.js';
import type { Environment } from '../agent.js';
import { type Argument, splitArguments } from '../command-line.js';
import {
  type AgentCommand,
  createHookEntry,
  createHookResponse,
  type GuardedRun,
  type GuardOptions,
  type HookAdapter,
  type HookEvent,
  type HookSettings,
  MCP_SERVER_NAME,
  readCommandEvent,
  readStopEvent,
  type StopEvent,
} from '../hook-adapter.js';
import { findJobObstacles } from './job-permissions.js';
import { OPTIONS } from './options.js';
import { getConfigDirectory } from './session-files.js';
import { readCall } from './tool-calls.js';

const hookSettings: HookSettings = {
  getFiles: (project, env) => ({
    project: join(project, '.claude', 'settings.json'),
    local: join(project, '.claude', 'settings.local.json'),
    user: join(getConfigDirectory(env), 'settings.json'),
  }),
  getProjectDirectoryExpression: () => '"${CLAUDE_PROJECT_DIR:-.}"',
  createEntries: (command) => ({
    PreToolUse: createHookEntry(command, 'Bash|Monitor'),
    Stop: createHookEntry(command),
  }),
  findDisablingSetting: (cwd, env) => findHookDisablingSetting({ argv: [], programIndex: 0, env, cwd }),
  locateMcpServers: ({ scope, project, env }) => ({
    file:
      scope === 'project'
        ? join(project, '.mcp.json')
        : join(env.CLAUDE_CONFIG_DIR || env.HOME || homedir(), '.claude.json'),
    format: 'json',
    memberPath: scope === 'local' ? ['projects', project, 'mcpServers'] : ['mcpServers'],
  }),
};

export const hookAdapter: HookAdapter = {
  readEvent,
  describeShell,
  createResponse: createHookResponse,
  waitsForPipes: false,
  yieldsRunningCommands: false,
  backgroundParameter: 'run_in_background',
  settings: hookSettings,
  enableGuard,
  findJobObstacles: (run) =>
    findJobObstacles(
      getAgentArguments(run),
      listSettingsSources(run).map(({ source }) => readSettings(source, run.cwd)),
    ),
};

/** The newest release known to ignore the `timeout` of a background command. */
const LAST_VERSION_WITHOUT_BACKGROUND_TIMEOUT = '2.1.231';
const FIRST_VERSION_HIDDEN_FROM_PGREP = '2.1.358';

/** Compares `version`, such as `2.1.358` or an `AI_AGENT` of `claude-code_2-1-358_harness`, with `other`. NaN if unknown. */
function compareVersion(version: string | undefined, other: string): number {
  const parts = /^(?:claude-code[/_])?(\d+)\D(\d+)\D(\d+)/.exec(version ?? '')?.slice(1);
  if (!parts) return Number.NaN;
  return (
    other
      .split('.')
      .map((part, index) => Number(parts[index]) - Number(part))
      .find(Boolean) ?? 0
  );
}

const isBackgroundTimeoutEnforced = (version: string | undefined): boolean =>
  !(compareVersion(version, LAST_VERSION_WITHOUT_BACKGROUND_TIMEOUT) <= 0);

function describeShell(command: string, env: Environment, version = env.AI_AGENT): AgentShell {
  return {
    variables: { ...env, GIT_EDITOR: 'true' },
    // The tool appends `< /dev/null` only to a command that has no input redirect or here-document.
    hasOpenStdin: /(^|\s)<\s*[\w./]|<<[-<]?\s*['"]?[A-Za-z]/.test(command),
    isHiddenFromPgrep: compareVersion(version, FIRST_VERSION_HIDDEN_FROM_PGREP) >= 0,
    enforcesBackgroundTimeout: isBackgroundTimeoutEnforced(version),
  };
}

function readEvent(payload: JsonRecord, env: Environment): HookEvent | undefined {
  // Only `turn_id` distinguishes Codex's payloads from Claude Code's.
  if (payload.turn_id !== undefined) return undefined;
  const enforcesBackgroundTimeout = isBackgroundTimeoutEnforced(env.AI_AGENT);
  switch (payload.hook_event_name) {
    case 'SessionStart':
      return { kind: 'start' };
    case 'PreToolUse': {
      const call = readCall({ name: payload.tool_name, input: payload.tool_input }, undefined);
      const { background } = call;
      const hasTimeout = call.timeoutMs !== undefined;
      // In the foreground, Bash's timeout only moves the command to the background.
      const selfLimiting =
        payload.tool_name === 'Bash' ? hasTimeout && background && enforcesBackgroundTimeout : call.selfLimiting;
      const options = { background, selfLimiting, hasTimeout };
      return call.kind === 'shell' ? readCommandEvent(payload, options) : undefined;
    }
    case 'Stop':
      return {
        ...readStopEvent(payload, payload.last_assistant_message),
        tasks: readStopTasks(payload),
        enforcesBackgroundTimeout,
      };
    default:
      return undefined;
  }
}

function readStopTasks({ background_tasks, session_crons }: JsonRecord): StopEvent['tasks'] {
  if (!Array.isArray(background_tasks)) return undefined;
  return [...background_tasks, ...asArray(session_crons)]
    .map(asRecord)
    .filter(({ status, ambient }) => ambient !== true && !/^(?:completed|failed|killed|stopped)$/.test(String(status)))
    .map(({ id, type, command }) => ({ id: String(id), command: type === 'monitor' ? undefined : asString(command) }));
}

/**
 * A plugin adds to the user's settings and plugins. The rules are sent by a hook, as an option would replace the user's
 * own and add text to the agent's command line that its `pkill -f` could match.
 */
async function enableGuard(run: GuardOptions): Promise<GuardedRun> {
  const { argv, programIndex, hookCommand, mcpArgv, tempDirectory } = run;
  const writeJsonFile = (subdirectory: string, name: string, value: object): void => {
    mkdirSync(join(tempDirectory, subdirectory));
    writeFileSync(join(tempDirectory, subdirectory, name), JSON.stringify(value));
  };
  writeJsonFile('.claude-plugin', 'plugin.json', { name: 'stuckwatch' });
  const entries = Object.entries({
    ...hookSettings.createEntries(hookCommand),
    SessionStart: createHookEntry(hookCommand),
  });
  writeJsonFile('hooks', 'hooks.json', {
    hooks: Object.fromEntries(entries.map(([event, entry]) => [event, [entry]])),
  });
  const options = [`--plugin-dir=${tempDirectory}`];
  if (mcpArgv) {
    // Not part of the plugin, whose tools would have other names in permission rules than those of `install --mcp`.
    const server = { command: mcpArgv[0], args: mcpArgv.slice(1), alwaysLoad: true };
    writeJsonFile('mcp', 'servers.json', { mcpServers: { [MCP_SERVER_NAME]: server } });
    options.push(`--mcp-config=${join(tempDirectory, 'mcp', 'servers.json')}`);
  }
  const disablingSetting = findHookDisablingSetting(run);
  return {
    // One argument each, so that an option consumes none that follows.
    argv: argv.toSpliced(programIndex + 1, 0, ...options),
    notices: disablingSetting ? [`--guard has no effect: ${disablingSetting} switches Claude Code's hooks off.`] : [],
  };
}

const getAgentArguments = ({ argv, programIndex }: AgentCommand): Argument[] =>
  splitArguments(argv.slice(programIndex + 1), OPTIONS);

/** In order of precedence, highest first. */
function listSettingsSources(run: AgentCommand): { source: string; label: string }[] {
  const { local, project, user } = hookSettings.getFiles(run.cwd, run.env);
  const inlineSources = getAgentArguments(run).flatMap((argument) =>
    argument.kind === 'option' && argument.name === '--settings' ? argument.values : [],
  );
  return [
    ...inlineSources.map((source) => ({ source, label: '--settings' })),
    ...[local as string, project, user].map((source) => ({ source, label: source })),
  ];
}

function findHookDisablingSetting(run: AgentCommand): string | undefined {
  const { env, cwd } = run;
  const options = getAgentArguments(run).filter((argument) => argument.kind === 'option');
  const flag = options.find(({ name }) => name === '--bare' || name === '--safe-mode');
  if (flag) return flag.name;
  const variable = ['CLAUDE_CODE_SIMPLE', 'CLAUDE_CODE_SAFE_MODE'].find((name) => /^(?:1|true)$/.test(env[name] ?? ''));
  if (variable) return variable;
  for (const { source, label } of listSettingsSources(run)) {
    const value = readSettings(source, cwd).disableAllHooks;
    if (value === undefined) continue;
    return value ? `disableAllHooks in ${label}` : undefined;
  }
  return undefined;
}

/** `source` is JSON or a path, as `--settings` takes it. */
function readSettings(source: string, cwd: string): JsonRecord {
  try {
    const file = resolve(cwd, source);
    // Reading a pipe, such as `<(…)`, would take its content from the agent.
    const isFile = existsSync(file) && !file.startsWith('/dev/') && statSync(file).isFile();
    return asRecord(JSON.parse(isFile ? new TextDecoder().decode(readFileSync(file)) : source));
  } catch {
    // Missing or invalid; Claude Code reports that itself.
    return {};
  }
}
