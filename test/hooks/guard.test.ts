import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { expect, onTestFinished, test } from 'vitest';
import { AGENTS } from '../../src/agents/index.js';
import { applyGuard } from '../../src/hooks/guard.js';
import { renderPromptRules } from '../../src/hooks/prompt-rules.js';
import { createTempDirectory } from '../support/cli.js';

async function guardCommand(line: string | string[], env = {}, cwd = createTempDirectory()) {
  const argv = Array.isArray(line) ? line : line.split(' ');
  const result = await applyGuard({ argv, env: { HOME: createTempDirectory(), ...env }, cwd });
  onTestFinished(result.cleanUp);
  return result;
}

const PLUGIN = expect.stringMatching(/^--plugin-dir=/);

test.for([
  ['claude -p go --allowedTools Bash', 1],
  ['timeout 1h npx -y @anthropic-ai/claude-code -p go', 5],
  ['npm exec claude -- -p go', 4],
  ['claude -p -- go', 1],
] as const)('inserts the plugin argument into %s', async ([line, index]) => {
  expect((await guardCommand(line)).argv).toEqual(line.split(' ').toSpliced(index, 0, PLUGIN));
});

test('cleaning up removes the plugin', async () => {
  const { argv, cleanUp } = await guardCommand('claude -p go');
  const pluginDirectory = argv[1]?.replace('--plugin-dir=', '') as string;
  expect(existsSync(join(pluginDirectory, 'hooks/hooks.json'))).toBe(true);
  cleanUp();
  expect(existsSync(pluginDirectory)).toBe(false);
});

test.for(['claude -p go', 'codex -c a=1 exec --json -c b=2 go'])('a resume of %s stays guarded', async (line) => {
  const { argv } = await guardCommand(line);
  const resumed = AGENTS.flatMap((agent) => agent.parseInvocation(argv)?.buildResumeArgv('id', 'more') ?? []);
  expect(resumed).toEqual(expect.arrayContaining(argv.filter((word) => word !== 'go')));
});

test.for([
  ['./agent.sh', 'does not start an agent'],
  ['docker run image claude -p go', 'does not start an agent'],
  ['claude --bare -p go', '--bare'],
  ['claude --settings {"disableAllHooks":true} -p go', 'disableAllHooks'],
  ['codex exec go', 'until you trust them'],
  ['codex exec --disable hooks go', 'feature is off'],
  ['codex exec -c features.hooks=false go', 'feature is off'],
  ['opencode run --pure go', 'no plugins'],
  ['opencode run --attach http://localhost:4096 go', '--attach'],
  ['env -i opencode run go', 'passes OPENCODE_CONFIG_CONTENT'],
  ['gemini -p go', 'stuckwatch install'],
] as const)('warns that %s is not guarded', async ([line, notice]) => {
  expect((await guardCommand(line)).notices).toEqual([expect.stringContaining(notice)]);
});

test('warns if a settings file disables hooks', async () => {
  const cwd = createTempDirectory();
  expect((await guardCommand('claude -p go', {}, cwd)).notices).toEqual([]);
  mkdirSync(join(cwd, '.claude'));
  writeFileSync(join(cwd, '.claude/settings.json'), '{ "disableAllHooks": true }');
  expect((await guardCommand('claude -p go', {}, cwd)).notices).toEqual([expect.stringContaining('settings.json')]);
});

test("Codex keeps the user's overrides, and gets no words for `pkill -f` to match", async () => {
  const userArgs = ['-c', 'developer_instructions=Be "brief" \\ é', '--config=hooks.Stop=[{hooks=[{command="own"}]}]'];
  const { argv } = await guardCommand(['codex', 'exec', ...userArgs, 'go']);
  expect(argv.slice(0, 5)).toEqual(['codex', 'exec', ...userArgs]);
  const added = argv.slice(5, -1).filter((word) => word !== '-c');
  expect(parse(added.join('\n'))).toMatchObject({
    developer_instructions: `Be "brief" \\ é\n\n${renderPromptRules([], undefined, 'none')}`,
    hooks: { Stop: [{ hooks: [{ command: 'own' }] }, { hooks: [{ statusMessage: 'stuckwatch' }] }] },
  });
  expect(argv.join(' ')).not.toMatch(/server|gradle|bypass/);
});

test("OpenCode's config is merged wherever the user gave it", async () => {
  const { argv } = await guardCommand('env OPENCODE_CONFIG_CONTENT={"plugin":["own"],"model":"m"} opencode run go');
  expect(JSON.parse(argv[1]?.replace(/^\w+=/, '') as string)).toMatchObject({
    model: 'm',
    plugin: ['own', expect.anything()],
  });
  await expect(guardCommand('opencode run go', { OPENCODE_CONFIG_CONTENT: '{' })).rejects.toThrow('not a JSON object');
});
