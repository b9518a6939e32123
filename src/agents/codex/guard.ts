import { readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parse } from 'smol-toml';
import { asArray, asString, isRecord, type JsonRecord } from '../../core/json.js';
import { type Argument, findOption, splitArguments } from '../command-line.js';
import {
  type AgentCommand,
  createHookEntry,
  type GuardedRun,
  type GuardOptions,
  type JobObstacles,
  MCP_SERVER_NAME,
} from '../hook-adapter.js';
import { getCodexHome, hookSettings, MCP_SERVER_OPTIONS } from './hook-settings.js';
import { OPTIONS } from './options.js';

const CONFIG_OPTIONS = ['-c', '--config'];
const INSTRUCTIONS_KEY = 'developer_instructions';

const TRUST_NOTICE =
  'Codex silently skips the hooks of --guard until you trust them. If you have not yet, run ' +
  '`stuckwatch run --guard -- codex` at a terminal and review them when it asks, or with /hooks.';

/**
 * Hooks from `-c` add to those in files, but the last `-c` for a key wins, so the guard's comes last and includes the
 * user's.
 */
export function enableGuard(run: GuardOptions): GuardedRun {
  const { argv, programIndex, hookCommand, mcpArgv, rules } = run;
  const { args, overrides, files } = readConfiguration(run);
  const entries = hookSettings.createEntries(hookCommand);
  const added: string[] = [];

  const userInstructions = asString(getLastValue(overrides, INSTRUCTIONS_KEY));
  // Codex decides which file applies, so instructions in files are not copied.
  if (userInstructions === undefined && getLastValue(files, INSTRUCTIONS_KEY) !== undefined) {
    entries.SessionStart = createHookEntry(hookCommand);
  } else
    added.push(
      `${INSTRUCTIONS_KEY}=${toEscapedTomlString(userInstructions === undefined ? rules : `${userInstructions}\n\n${rules}`)}`,
    );
  for (const [event, entry] of Object.entries(entries)) {
    added.push(`hooks.${event}=${toInlineToml([...asArray(getLastValue(overrides, `hooks.${event}`)), entry])}`);
  }
  // Key by key, so that the user's own settings for the server stay. Without `required`, the first request can lack the tools.
  const server = mcpArgv ? { command: mcpArgv[0], args: mcpArgv.slice(1), required: true, ...MCP_SERVER_OPTIONS } : {};
  for (const [key, value] of Object.entries(server))
    added.push(`mcp_servers.${MCP_SERVER_NAME}.${key}=${toInlineToml(value)}`);

  const lastConfigIndex = args.findLastIndex(
    (argument) => argument.kind === 'option' && CONFIG_OPTIONS.includes(argument.name),
  );
  const insertIndex = programIndex + 1 + args.slice(0, lastConfigIndex + 1).flatMap(({ words }) => words).length;
  const areHooksDisabled =
    getOptionValues(args, '--disable').includes('hooks') ||
    (getLastValue([...files, ...overrides], 'features.hooks') === false &&
      !getOptionValues(args, '--enable').includes('hooks'));
  const needsTrust = !findOption(args, '--dangerously-bypass-hook-trust');
  return {
    argv: argv.toSpliced(insertIndex, 0, ...added.flatMap((override) => ['-c', override])),
    notices: areHooksDisabled
      ? ["--guard cannot deny or block: Codex's hooks feature is off."]
      : needsTrust
        ? [TRUST_NOTICE]
        : [],
  };
}

/** In Codex's sandboxes the state directory is read-only, and a process ends with the command that started it. */
export function findJobObstacles(run: AgentCommand): JobObstacles {
  const { args, overrides, files } = readConfiguration(run);
  const sandbox =
    getOptionValues(args, '-s', '--sandbox').at(-1) ?? getLastValue([...files, ...overrides], 'sandbox_mode');
  const isBypassed = findOption(args, '--dangerously-bypass-approvals-and-sandbox', '--yolo') !== undefined;
  return { blocksCommands: !isBypassed && sandbox !== 'danger-full-access' };
}

function readConfiguration(run: AgentCommand): { args: Argument[]; overrides: unknown[]; files: JsonRecord[] } {
  const args = splitArguments(run.argv.slice(run.programIndex + 1), OPTIONS);
  const overrides = getOptionValues(args, ...CONFIG_OPTIONS).map(readOverride);
  return { args, overrides, files: listConfigFiles(run, args).map(readConfig) };
}

const getOptionValues = (args: Argument[], ...names: string[]): string[] =>
  args.flatMap((argument) => (argument.kind === 'option' && names.includes(argument.name) ? argument.values : []));

/** Every file that Codex may read settings from, lowest precedence first. */
function listConfigFiles({ env, cwd }: AgentCommand, args: Argument[]): string[] {
  const projectFiles: string[] = [];
  let directory = resolve(cwd, getOptionValues(args, '-C', '--cd').at(-1) ?? '.');
  for (; directory !== dirname(directory); directory = dirname(directory))
    projectFiles.unshift(join(directory, '.codex', 'config.toml'));
  const profiles = getOptionValues(args, '-p', '--profile').map((name) => `${name}.config.toml`);
  const homeFiles = ['config.toml', ...profiles].map((name) => resolve(cwd, getCodexHome(env), name));
  return ['/etc/codex/config.toml', ...homeFiles, ...projectFiles];
}

function readConfig(path: string): JsonRecord {
  try {
    return parse(new TextDecoder().decode(readFileSync(path)));
  } catch {
    // Missing or invalid; Codex reports that itself.
    return {};
  }
}

/** `a.b=1` as `{ a: { b: 1 } }`. As in Codex, a value that is not TOML is a string. */
function readOverride(override: string): unknown {
  const [key = '', ...rest] = override.split('=');
  const text = rest.join('=').trim();
  let value: unknown;
  try {
    ({ value } = parse(`value=${text}`));
  } catch {
    value = text.replace(/^["']|["']$/g, '');
  }
  return key.split('.').reduceRight((inner, name) => ({ [name.trim()]: inner }), value);
}

const getLastValue = (layers: unknown[], key: string): unknown =>
  layers
    .map((layer) => key.split('.').reduce((table, name) => (isRecord(table) ? table[name] : undefined), layer))
    .findLast((value) => value !== undefined);

function toInlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(toInlineToml).join(',')}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  const pairs = Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}=${toInlineToml(inner)}`);
  return `{${pairs.join(',')}}`;
}

/** Escapes all vowels in `text`, so that the agent's `pkill -f server` does not match its own command line. */
const toEscapedTomlString = (text: string): string =>
  JSON.stringify(text).replace(/\\u\w{4}|\\.|[aeiouy\x7f]/g, (match) =>
    match.length > 1 ? match : `\\u${match.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
