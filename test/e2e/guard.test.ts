import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import {
  CLAUDE_VERSIONS,
  CODE_MODE_ARGS,
  callShell,
  callTool,
  isAgentMissing,
  openSandbox,
  PASSIVE_MESSAGE,
  replyText,
  runAgent,
  SERVER_PROJECT_FILES,
  startSubagent,
  WATCHER_COMMAND,
} from '../harness/index.js';
import { unpackPackage } from '../hooks/unpack.js';
import { CLI } from '../support/cli.js';

const RULES_EXCERPT = 'Give every wait a deadline';
const DENIAL_MESSAGE = 'stuckwatch denied this command';
const GUARD_ARGS = ['--guard'];
/** Passed by the test, as a user who has reviewed the hooks might. `--guard` never adds it. */
const TRUST_HOOKS_ARGS = ['--dangerously-bypass-hook-trust'];

/** Code mode quotes a tool's result as JSON. */
function extractReplacement(toolResult: string) {
  const text = toolResult.includes('```sh\n')
    ? toolResult
    : toolResult.replace(/\\(.)/g, (_, next) => (next === 'n' ? '\n' : next));
  const command = /```sh\n([\s\S]*?)\n```/.exec(text)?.[1];
  if (!command) throw new Error(`No replacement in: ${toolResult}`);
  return command;
}

const getFullPrompt = (request?: { system: string; history: string }) => `${request?.system}\n${request?.history}`;

describe.for([
  ...CLAUDE_VERSIONS.map((agent) => ({ agent })),
  { agent: 'codex', args: TRUST_HOOKS_ARGS },
  { agent: 'codex', args: [...TRUST_HOOKS_ARGS, ...CODE_MODE_ARGS] },
  { agent: 'opencode' },
] as const)('%j', (setup) => {
  test.skipIf(isAgentMissing(setup.agent))(
    'a loop is denied, its replacement works, and a quoted loop runs',
    async () => {
      const run = await runAgent({
        ...(setup as { agent: 'claude' }),
        stuckwatchArgs: GUARD_ARGS,
        *script() {
          const denial = yield callShell(`touch ran; ${WATCHER_COMMAND}`);
          yield callShell(
            `test ! -e ran && echo completed >ci.status && echo 'until false; do sleep 1; done' | tr a-z A-Z`,
          );
          yield callShell(extractReplacement(denial));
          yield replyText('The job is done.');
        },
      });
      expect(run.code, run.stderr).toBe(0);
      expect(run.requests.map(({ input }) => input).slice(1)).toEqual([
        expect.stringContaining(DENIAL_MESSAGE),
        expect.stringContaining('UNTIL FALSE; DO SLEEP 1; DONE'),
        expect.stringContaining('finished'),
      ]);
      expect(getFullPrompt(run.requests[0])).toContain(RULES_EXCERPT);
      expect(run.report?.sessions[0]?.verdict).toBe('clean');
    },
  );
});

describe.for(CLAUDE_VERSIONS)('%s', (agent) => {
  const testIfInstalled = test.skipIf(isAgentMissing(agent));

  testIfInstalled('a background loop is denied, and the wait that is then abandoned is blocked once', async () => {
    const run = await runAgent({
      agent,
      stuckwatchArgs: GUARD_ARGS,
      *script() {
        yield callShell(WATCHER_COMMAND, { background: true });
        yield replyText(PASSIVE_MESSAGE);
        yield replyText(PASSIVE_MESSAGE);
      },
    });
    expect(run.requests.map(({ input }) => input).slice(1)).toEqual([
      expect.stringContaining(DENIAL_MESSAGE),
      expect.stringContaining('no background task is alive'),
    ]);
  });

  testIfInstalled('a follower may run in the background, but the turn may not end on it', async () => {
    const run = await runAgent({
      agent,
      stuckwatchArgs: [...GUARD_ARGS, '--on-stuck', 'kill', '--max-wait', '3s'],
      *script() {
        yield callShell('tail -f /dev/null', { background: true });
        yield replyText(PASSIVE_MESSAGE);
        yield replyText('The job is done.');
      },
    });
    expect(run.requests[1]?.input).not.toContain(DENIAL_MESSAGE);
    expect(run.requests[2]?.input).toContain('stuckwatch (stuck-watch)');
  });

  testIfInstalled('a wait on real work passes', async () => {
    const run = await runAgent({
      agent,
      stuckwatchArgs: GUARD_ARGS,
      *script() {
        yield callShell('node -e "setTimeout(() => {}, 4000)"', { background: true });
        yield replyText(PASSIVE_MESSAGE);
      },
    });
    expect(run.stdout).toContain(PASSIVE_MESSAGE);
    expect(run.requests.at(-1)?.history).not.toContain('stuckwatch (');
  });

  testIfInstalled("the user's own settings, plugin and system prompt stay in force", async () => {
    const createHookSettings = (name: string) =>
      JSON.stringify({ hooks: { Stop: [{ hooks: [createTouchHook(name)] }] } });
    const run = await runAgent({
      agent,
      stuckwatchArgs: GUARD_ARGS,
      files: {
        'own/.claude-plugin/plugin.json': '{"name":"own"}',
        'own/hooks/hooks.json': createHookSettings('by-plugin'),
      },
      args: [
        '--settings',
        createHookSettings('by-settings'),
        '--plugin-dir',
        'own',
        '--append-system-prompt',
        'OWN RULE',
      ],
      *script() {
        yield callShell(WATCHER_COMMAND);
      },
    });
    expect(run.requests[0]?.system).toContain('OWN RULE');
    expect(run.requests[1]?.input).toContain(DENIAL_MESSAGE);
    for (const name of ['by-plugin', 'by-settings']) expect(existsSync(join(run.sandbox.project, name))).toBe(true);
    expect(existsSync(join(run.sandbox.home, '.claude/settings.json'))).toBe(false);
  });
});

const createTouchHook = (name: string) => ({ type: 'command', command: `touch ${name}` });

test("a loop inside Monitor's deadline runs, and the turn may end on it", async () => {
  const run = await runAgent({
    stuckwatchArgs: GUARD_ARGS,
    *script() {
      yield callTool('Monitor', { command: WATCHER_COMMAND, description: 'CI', timeout_ms: 3000 });
      yield replyText(PASSIVE_MESSAGE);
    },
  });
  expect(run.requests[1]?.input).toContain('Monitor started');
  expect(run.requests.at(-1)?.history).not.toContain('stuckwatch (');
});

test("a subagent's loop is denied too", async () => {
  const run = await runAgent({
    stuckwatchArgs: GUARD_ARGS,
    *script() {
      yield startSubagent(function* () {
        yield replyText(`It said: ${yield callShell(WATCHER_COMMAND)}`);
      });
    },
  });
  expect(run.requests.at(-1)?.history).toContain(DENIAL_MESSAGE);
});

test('the job command that the rules recommend is on the PATH', async () => {
  const run = await runAgent({
    stuckwatchArgs: GUARD_ARGS,
    *script() {
      yield callShell('stuckwatch job start answer -- expr 6 \\* 700 && stuckwatch job poll answer');
    },
  });
  expect(run.requests[1]?.input).toContain('4200');
});

test.for([{ agent: 'claude' }, { agent: 'codex', args: TRUST_HOOKS_ARGS }, { agent: 'opencode' }] as const)(
  'the library guards %j from a path with spaces and quotes',
  async ({ agent, ...rest }, { skip }) => {
    skip(isAgentMissing(agent));
    const sandbox = await openSandbox({
      agent,
      *script() {
        yield callShell(WATCHER_COMMAND);
      },
    });
    const specialDirectory = join(sandbox.home, `it's a "$directory"`);
    const library = join(dirname(unpackPackage(specialDirectory)), 'index.js');
    const program = `const [library, ...command] = process.argv.slice(1);
      await (await import(library)).supervise({ command, guard: true });`;
    const command = sandbox.buildCommand({ args: [...('args' in rest ? rest.args : [])] });
    const node = [process.execPath, '--input-type=module', '-e', program, pathToFileURL(library).href];
    const run = await sandbox.run({ argv: ['env', `TMPDIR=${specialDirectory}`, ...node, ...command] });
    expect(run.requests[1]?.input, run.stderr).toContain(DENIAL_MESSAGE);
    expect(readdirSync(specialDirectory).filter((name) => name.startsWith('stuckwatch-guard'))).toEqual([]);
  },
);

test.for([{ agent: 'claude' }, { agent: 'codex', args: TRUST_HOOKS_ARGS }] as const)(
  'a resumed session of %j is still guarded',
  async (setup, { skip }) => {
    skip(isAgentMissing(setup.agent));
    const run = await runAgent({
      ...(setup as { agent: 'claude' }),
      stuckwatchArgs: [...GUARD_ARGS, '--on-stuck', 'restart'],
      *script() {
        yield replyText(PASSIVE_MESSAGE);
        yield replyText(PASSIVE_MESSAGE);
        yield callShell(WATCHER_COMMAND);
      },
    });
    expect(run.report?.run?.attempts).toBe(2);
    expect(run.requests[3]?.input).toContain(DENIAL_MESSAGE);
  },
);

describe.skipIf(isAgentMissing('codex'))('codex', () => {
  test('untrusted hooks are left untrusted, the user is told, and the rules still arrive', async () => {
    const run = await runAgent({
      agent: 'codex',
      stuckwatchArgs: GUARD_ARGS,
      *script() {
        yield callShell('echo completed >ci.status');
        yield callShell(WATCHER_COMMAND);
      },
    });
    expect(run.stderr).toContain('until you trust them');
    expect(run.requests[0]?.system).toContain(RULES_EXCERPT);
    expect(run.requests[2]?.input).toContain('finished');
  });

  test("a passive ending is blocked, and the user's hooks and instructions stay in force", async () => {
    const sandbox = await openSandbox({
      agent: 'codex',
      *script() {
        yield replyText(PASSIVE_MESSAGE);
        yield replyText(PASSIVE_MESSAGE);
      },
    });
    const config = join(sandbox.home, '.codex/config.toml');
    const userConfig = `developer_instructions = "OWN RULE"\n${readFileSync(config, 'utf8')}`;
    writeFileSync(config, userConfig);
    const run = await sandbox.run({
      stuckwatchArgs: GUARD_ARGS,
      args: [...TRUST_HOOKS_ARGS, '-c', 'hooks={Stop=[{hooks=[{type="command",command="touch by-option"}]}]}'],
    });
    expect(run.requests).toHaveLength(2);
    expect(run.requests[1]?.input).toContain('nothing will wake you');
    expect(getFullPrompt(run.requests[0])).toContain('OWN RULE');
    expect(getFullPrompt(run.requests[0])).toContain(RULES_EXCERPT);
    expect(existsSync(join(sandbox.project, 'by-option'))).toBe(true);
  });
});

test.skipIf(isAgentMissing('opencode'))(
  "OpenCode: a pipe holder is denied, and the user's inline config stays",
  async () => {
    const run = await runAgent({
      agent: 'opencode',
      stuckwatchArgs: GUARD_ARGS,
      files: { ...SERVER_PROJECT_FILES, 'own.md': 'OWN RULE' },
      env: { OPENCODE_CONFIG_CONTENT: '{ "instructions": ["own.md"], /* mine */ }' },
      *script() {
        const denial = yield callShell(
          'npm start & for i in $(seq 200); do [ -s port ] && break; sleep 0.1; done; kill $!',
        );
        yield callShell(extractReplacement(denial));
      },
    });
    expect(run.requests[0]?.system).toContain('OWN RULE');
    expect(run.requests[1]?.input).toContain('pipe-holder');
    expect(existsSync(join(run.sandbox.project, 'port'))).toBe(true);
    expect(run.report?.sessions[0]?.verdict).toBe('clean');
    expect(run.leftoverProcesses).toEqual([]);
  },
);

describe.for([
  { agent: 'claude' },
  { agent: 'claude-2.1.123' },
  { agent: 'codex', args: TRUST_HOOKS_ARGS, scope: 'user' },
  { agent: 'gemini' },
] as const)('installed: %j', ({ agent, ...rest }) => {
  test.skipIf(isAgentMissing(agent))('denies a loop and blocks an abandoned wait', async () => {
    const { args = [], scope = 'project' } = rest as { args?: string[]; scope?: string };
    const sandbox = await openSandbox({
      agent,
      *script() {
        yield callShell(WATCHER_COMMAND);
        yield replyText(PASSIVE_MESSAGE);
        yield replyText(PASSIVE_MESSAGE);
      },
    });
    const family = agent.replace(/-.*/, '');
    expect((await sandbox.run({ argv: [CLI, 'install', '--agent', family, '--scope', scope] })).code).toBe(0);
    const run = await sandbox.run({ args });
    expect(run.requests.map(({ input }) => input).slice(1)).toEqual([
      expect.stringContaining(DENIAL_MESSAGE),
      expect.stringContaining('stuckwatch (abandoned-wait)'),
    ]);
  });
});
