import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { asArray, asNumber, asRecord, isRecord } from '../../core/json.js';
import { UsageError } from '../../core/usage-error.js';
import { findOption, splitArguments } from '../command-line.js';
import {
  type GuardedRun,
  type GuardOptions,
  type HookAdapter,
  MCP_SERVER_NAME,
  readCommandEvent,
} from '../hook-adapter.js';
import { OPTIONS } from './options.js';

const CONFIG_VARIABLE = 'OPENCODE_CONFIG_CONTENT';

/** OpenCode has plugins instead of hooks. prevention-plugin.entry.ts sends the payload that is read here. */
export const hookAdapter: HookAdapter = {
  readEvent(payload) {
    if (payload.hook_event_name !== 'tool.execute.before' || payload.tool_name !== 'bash') return undefined;
    // The tool kills the command at its timeout.
    return readCommandEvent(payload, { selfLimiting: asNumber(asRecord(payload.tool_input).timeout) !== undefined });
  },
  createResponse: (_, reason) => ({ decision: 'deny', reason }),
  waitsForPipes: true,
  yieldsRunningCommands: false,
  enableGuard,
  findJobObstacles: () => ({ blocksCommands: false }),
};

async function enableGuard({
  argv,
  programIndex,
  env,
  hookCommand,
  mcpArgv,
  rules,
  tempDirectory,
}: GuardOptions): Promise<GuardedRun> {
  const { parse } = await import('jsonc-parser');
  // As in `env OPENCODE_CONFIG_CONTENT=… opencode`, which would override the environment.
  const assignmentIndex = argv.slice(0, programIndex).findLastIndex((word) => word.startsWith(`${CONFIG_VARIABLE}=`));
  const errors: [] = [];
  const userConfig = parse(
    (argv[assignmentIndex]?.slice(CONFIG_VARIABLE.length + 1) ?? env[CONFIG_VARIABLE]) || '{}',
    errors,
    {
      allowTrailingComma: true,
    },
  );
  if (errors.length > 0 || !isRecord(userConfig))
    throw new UsageError(`--guard: ${CONFIG_VARIABLE} is not a JSON object`);

  const rulesFile = join(tempDirectory, 'rules.md');
  writeFileSync(rulesFile, rules);
  const plugin = [new URL('./prevention-plugin.js', import.meta.url).href, { hookCommand }];
  const config = JSON.stringify({
    ...userConfig,
    plugin: [...asArray(userConfig.plugin), plugin],
    instructions: [...asArray(userConfig.instructions), rulesFile],
    ...(mcpArgv && { mcp: { ...asRecord(userConfig.mcp), [MCP_SERVER_NAME]: { type: 'local', command: mcpArgv } } }),
  });
  const notices = getGuardNotices(argv, programIndex, env);
  if (assignmentIndex < 0) return { env: { [CONFIG_VARIABLE]: config }, notices };
  return { argv: argv.with(assignmentIndex, `${CONFIG_VARIABLE}=${config}`), notices };
}

function getGuardNotices(argv: readonly string[], programIndex: number, env: GuardOptions['env']): string[] {
  const args = splitArguments(argv.slice(programIndex + 1), OPTIONS);
  if (findOption(args, '--attach')) return ['--guard has no effect: with --attach, another process runs the tools.'];
  if (findOption(args, '--pure') || /^(?:1|true)$/.test(env.OPENCODE_PURE ?? ''))
    return ['--guard gives only the rules: in pure mode, OpenCode loads no plugins.'];
  const dropsEnvironment = /(?:^|\/)(?:sudo|doas)$|^(?:-i|--ignore-environment)$/;
  const word = argv.slice(0, programIndex).find((argument) => dropsEnvironment.test(argument));
  return word ? [`--guard has no effect unless \`${word}\` passes ${CONFIG_VARIABLE} on to OpenCode.`] : [];
}
