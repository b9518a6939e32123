import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI, createTempDirectory, runCli } from '../support/cli.js';
import { LOOP, shellPayloads } from './payloads.js';
import { unpackPackage } from './unpack.js';

const USER_SETTINGS = '{\n    "permissions": { "allow": ["Bash(ls)"] },\n    "env": { "KEY": "hunter2" }\n}\n';

function createProject(settings?: string) {
  const cwd = createTempDirectory();
  const file = join(cwd, '.claude/settings.json');
  if (settings !== undefined) {
    mkdirSync(dirname(file));
    writeFileSync(file, settings);
  }
  const install = (...args: string[]) => runCli(['install', ...args], { cwd });
  return { cwd, file, install, read: () => readFileSync(file, 'utf8') };
}

const readHookCommand = (file: string): string =>
  JSON.parse(readFileSync(file, 'utf8')).hooks.PreToolUse[0].hooks[0].command;

function expectHookDenies(command: string, cwd: string, env?: object) {
  const input = JSON.stringify(shellPayloads.claude(LOOP));
  expect(execFileSync('sh', ['-c', command], { cwd, input, env: { ...process.env, ...env } }).toString()).toContain(
    '"deny"',
  );
}

test('installs a working hook idempotently, and uninstall leaves no files', async () => {
  const { cwd, file, install, read } = createProject();
  expect((await install()).stdout).toContain('names paths on this machine');
  expectHookDenies(readHookCommand(file), cwd);
  const installedText = read();
  expect((await install()).stdout).toContain('already installed');
  expect(read()).toBe(installedText);
  expect((await install('--uninstall')).code).toBe(0);
  expect(readdirSync(cwd)).toEqual([]);
});

test("it keeps a file's content, mode and link", async () => {
  const { cwd, file, install, read } = createProject('');
  const target = join(cwd, 'dotfile.json');
  writeFileSync(target, USER_SETTINGS);
  chmodSync(target, 0o640);
  rmSync(file);
  symlinkSync('../dotfile.json', file);
  await install();
  expect(JSON.parse(read())).toMatchObject({ ...JSON.parse(USER_SETTINGS), hooks: { Stop: [{}] } });
  await install('--uninstall');
  expect(read()).toBe(USER_SETTINGS);
  expect(lstatSync(file).isSymbolicLink()).toBe(true);
  expect(statSync(target).mode & 0o777).toBe(0o640);
  expect(readdirSync(cwd).sort()).toEqual(['.claude', 'dotfile.json']);
});

test("a dry run shows our hooks, none of the user's settings, and writes nothing", async () => {
  const { install, read } = createProject(USER_SETTINGS);
  const { stdout } = await install('--dry-run');
  expect(stdout).toContain('PreToolUse');
  expect(stdout).not.toContain('hunter2');
  expect(read()).toBe(USER_SETTINGS);
});

test('a file that it cannot parse is refused before any other is written', async () => {
  const { cwd, file, install, read } = createProject('{\n"a": oops }');
  const { code, stderr } = await install('--agent', 'codex,claude');
  expect([code, stderr]).toEqual([2, expect.stringMatching(`${file}: it is not valid JSON .* line 2`)]);
  expect(read()).toBe('{\n"a": oops }');
  expect(existsSync(join(cwd, '.codex'))).toBe(false);
});

test("user scope follows each agent's variable, and trust is left to the user", async () => {
  const env = { CLAUDE_CONFIG_DIR: createTempDirectory(), CODEX_HOME: createTempDirectory() };
  const { stdout } = await runCli(['install', '--scope', 'user', '--agent', 'claude,codex'], {
    cwd: createTempDirectory(),
    env,
  });
  expect(stdout).toContain('until you trust it');
  expect(readdirSync(env.CLAUDE_CONFIG_DIR)).toEqual(['settings.json']);
  expect(readdirSync(env.CODEX_HOME)).toEqual(['hooks.json']);
});

test.for(['--agent opencode', '--agent nobody', '--agent codex --scope local'])('%s is a usage error', async (line) => {
  const args = line.split(' ');
  const { cwd, install } = createProject();
  expect((await install(...args)).code).toBe(2);
  expect(readdirSync(cwd)).toEqual([]);
});

test("a hook installed through npx outlives npx's cache, in a path with quotes", () => {
  const { cwd, file } = createProject();
  const cache = join(createTempDirectory(), '_npx');
  const env = { ...process.env, STUCKWATCH_HOME: join(createTempDirectory(), `it's "$state"`) };
  execFileSync(unpackPackage(join(cache, '1/node_modules/stuckwatch')), ['install'], { cwd, env });
  rmSync(cache, { recursive: true });
  expectHookDenies(readHookCommand(file), cwd);
});

test("a project's own copy is named so that it works in any checkout", () => {
  const { cwd, file } = createProject();
  execFileSync(unpackPackage(join(cwd, 'node_modules/stuckwatch')), ['install'], { cwd });
  expect(readHookCommand(file)).not.toContain(cwd);
  expectHookDenies(readHookCommand(file), createTempDirectory(), { CLAUDE_PROJECT_DIR: cwd });
});

test('an installation on PATH is referenced by name', async () => {
  const { cwd, file } = createProject();
  const bin = createTempDirectory();
  symlinkSync(CLI, join(bin, 'stuckwatch'));
  const env = { PATH: bin + delimiter + process.env.PATH };
  await runCli(['install'], { cwd, env });
  expect(readHookCommand(file)).toBe('stuckwatch hook');
  expectHookDenies(readHookCommand(file), cwd, env);
});

test('warns if the settings disable all hooks', async () => {
  const { install, read } = createProject('{ "disableAllHooks": true }');
  expect((await install()).stdout).toContain('will not run: disableAllHooks');
  expect(JSON.parse(read()).disableAllHooks).toBe(true);
  expect((await createProject(USER_SETTINGS).install()).stdout).not.toContain('will not run');
});
