import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { handleHookEvent } from '../../src/hooks/answer.js';
import { applyGuard } from '../../src/hooks/guard.js';
import { createTempDirectory, runCli } from '../support/cli.js';

function createProject(files = {}) {
  const cwd = createTempDirectory();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
  return cwd;
}

async function guardCommand(line, { mcp, files } = {}) {
  const guard = await applyGuard({
    argv: line.split(' '),
    env: { HOME: createTempDirectory() },
    cwd: createProject(files),
    mcp,
  });
  onTestFinished(guard.cleanUp);
  return guard;
}

describe('--guard recommends only what can work', () => {
  const createSettings = (settings) => ({ files: { '.claude/settings.json': JSON.stringify(settings) } });

  test.for([
    ['claude -p go --allowedTools Bash', {}, 'shell'],
    ['claude -p go --allowedTools Read,Bash(stuckwatch:*)', {}, 'shell'],
    ['claude -p go --dangerously-skip-permissions', {}, 'shell'],
    ['claude', {}, 'shell'],
    ['claude -p go', createSettings({ permissions: { allow: ['Bash(stuckwatch job *)'] } }), 'shell'],
    ['claude -p go --allowedTools Bash(npm:*)', {}, 'none'],
    ['claude -p go --allowedTools Bash', createSettings({ sandbox: { enabled: true } }), 'none'],
    ['claude -p go --allowedTools Bash(npm:*) mcp__stuckwatch', { mcp: true }, 'tools'],
    ['claude -p go --allowedTools Bash', { mcp: true }, 'shell'],
    ['codex exec --sandbox workspace-write go', {}, 'none'],
    ['codex exec go', { files: { '.codex/config.toml': 'sandbox_mode = "danger-full-access"' } }, 'shell'],
    ['codex exec --sandbox workspace-write go', { mcp: true }, 'tools'],
    ['opencode run go', { mcp: true }, 'tools'],
  ])('%s with %j: %s', async ([line, options, access]) => {
    expect((await guardCommand(line, options)).env.STUCKWATCH_JOB_ACCESS).toBe(access);
  });

  test.for([
    ['shell', /stuckwatch job start/, /start_job/],
    ['tools', /start_job/, /stuckwatch job/],
    ['none', /background task|timeout/, /stuckwatch job|start_job/],
  ])('with %s access, in denials and prompt rules', async ([access, expected, unexpected]) => {
    const env = { STUCKWATCH_DISABLE: '', STUCKWATCH_JOB_ACCESS: access };
    const denial = {
      hook_event_name: 'PreToolUse',
      tool_name: 'Bash',
      tool_input: { command: 'python3 -m http.server' },
    };
    for (const payload of [denial, { hook_event_name: 'SessionStart' }]) {
      const text = JSON.stringify(await handleHookEvent(payload, env));
      expect(text).toMatch(expected);
      expect(text).not.toMatch(unexpected);
    }
  });

  test('the server is registered only with --mcp, and approving its tools is left to the user', async () => {
    expect((await guardCommand('claude -p go')).argv.join(' ')).not.toContain('mcp');
    const { argv, notices } = await guardCommand('claude -p go', { mcp: true });
    expect(argv.map((word) => word.split('=')[0])).toEqual(['claude', '--plugin-dir', '--mcp-config', '-p', 'go']);
    expect(notices).toEqual([expect.stringContaining('--allowedTools mcp__stuckwatch')]);
    expect(await runCli(['run', '--mcp', '--', 'true'])).toMatchObject({
      code: 125,
      stderr: expect.stringContaining('--guard'),
    });
  });
});

describe('install --mcp', () => {
  test.for([
    ['claude', '.mcp.json', '{\n  "mcpServers": {\n    "other": { "command": "x" }\n  }\n}\n'],
    ['codex', '.codex/config.toml', '# Mine\nmodel = "m"\n\n[mcp_servers.other]\ncommand = "x"\n'],
    ['gemini', '.gemini/settings.json', '{\r\n  // Mine\r\n  "theme": "dark"\r\n}\r\n'],
  ])('for %s is idempotent, and --uninstall restores %s exactly', async ([agent, path, original]) => {
    const cwd = createProject({ [path]: original });
    const readAfter = async (...args) => {
      expect(await runCli(['install', '--agent', agent, ...args], { cwd })).toMatchObject({ code: 0 });
      return readFileSync(join(cwd, path), 'utf8');
    };
    expect(await readAfter()).not.toContain(' mcp"');
    const installed = await readAfter('--mcp');
    expect(installed).toContain(' mcp"');
    expect(await readAfter('--mcp')).toBe(installed);
    expect(await readAfter('--uninstall')).toBe(original);
  });

  test('--uninstall removes the files that it created', async () => {
    const cwd = createProject();
    await runCli(['install', '--agent', 'claude,codex,gemini', '--mcp'], { cwd });
    expect(readdirSync(cwd).sort()).toEqual(['.claude', '.codex', '.gemini', '.mcp.json']);
    await runCli(['install', '--uninstall'], { cwd });
    expect(readdirSync(cwd)).toEqual([]);
  });

  test("keeps the user's own settings for the server", async () => {
    const cwd = createProject({
      '.codex/config.toml': '[mcp_servers.stuckwatch]\ncommand = "old"\ntool_timeout_sec = 90\n',
    });
    await runCli(['install', '--agent', 'codex', '--mcp'], { cwd });
    expect(readFileSync(join(cwd, '.codex/config.toml'), 'utf8')).toMatch(/command = "sh"\ntool_timeout_sec = 90/);
  });

  test('changes nothing if one file cannot be parsed', async () => {
    const cwd = createProject({ '.codex/config.toml': 'model = ' });
    const result = await runCli(['install', '--agent', 'codex', '--mcp'], { cwd });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('nothing was changed') });
    expect(existsSync(join(cwd, '.codex/hooks.json'))).toBe(false);
  });
});
