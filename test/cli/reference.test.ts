import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { CLI, createTempDirectory, ROOT, runCli } from '../support/cli.js';

const helpByCommand = new Map<string, string>();

async function collectHelp(args: string[]) {
  const { stdout } = await runCli([...args, '--help']);
  helpByCommand.set(args.join(' '), stdout);
  const commandList = /^Commands:\n(.*?)\n\n/ms.exec(stdout)?.[1] ?? '';
  const prefix = ['stuckwatch', ...args].join(' ');
  for (const [, name] of commandList.matchAll(new RegExp(`^ {2}${prefix} ([a-z]+)`, 'gm'))) {
    if (name !== 'completion') await collectHelp([...args, name]);
  }
}
beforeAll(() => collectHelp([]));

test('every command has an example', () => {
  expect([...helpByCommand.keys()]).toEqual(expect.arrayContaining(['run', 'scan', 'job poll']));
  expect([...helpByCommand].filter(([, help]) => !help.includes('Examples:')).map(([name]) => name)).toEqual([]);
});

test('every example is a shell command that fits in 80 columns', () => {
  for (const help of helpByCommand.values()) {
    const examples = /^Examples:\n(.*?)(?:\n\n|\n$(?!.))/ms.exec(help)[1];
    expect(examples.split('\n').filter((line) => line.length > 80 || /\S {2}|…/.test(line))).toEqual([]);
    execFileSync('sh', ['-n'], { input: examples });
  }
});

test('run --help lists the exit statuses', () => {
  expect(helpByCommand.get('run')).toMatch(/Exit status:.* 75 .* 124 .* 125 .* 126, 127 /s);
});

test('docs/cli.md is what --help prints', async () => {
  const stripCommonOptions = (help) => help.replace(/^ +--(help|version) .*\n/gm, '').replace(/^Options:\n\n/m, '');
  const sections = [...helpByCommand].map(
    ([name, help]) => `## ${`stuckwatch ${name}`.trim()}\n\n\`\`\`text\n${stripCommonOptions(help)}\`\`\`\n`,
  );
  const header =
    '# Command reference\n\nEvery command and option, as `--help` prints them. `npx vitest run -u test/cli/reference` regenerates this page.\n';
  await expect([header, ...sections].join('\n')).toMatchFileSnapshot(join(ROOT, 'docs/cli.md'));
});

const pages = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'), { recursive: true }).map((path) => `docs/${path}`),
].filter((path) => path.endsWith('.md'));

test.each(pages)('%s uses only options and links that exist', (page) => {
  const text = readFileSync(join(ROOT, page), 'utf8');
  const unknown = [...text.matchAll(/\bstuckwatch ((?:job )?[a-z]+)((?: (?!-- )[^\s`|;&#]+)*)/g)].flatMap(
    ([, name, rest]) =>
      (rest.split('  ')[0].match(/(?<= )--[a-z][a-z-]+/g) ?? []).filter(
        (option) => helpByCommand.has(name) && !helpByCommand.get(name).includes(option),
      ),
  );
  const links = [...text.matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target);
  expect([...unknown, ...links.filter((target) => !existsSync(join(ROOT, dirname(page), target)))]).toEqual([]);
});

/** The anchors that GitHub gives to the headings of the page at `path`. */
const readAnchors = (path) =>
  Array.from(readFileSync(path, 'utf8').matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(pages)('%s links only to headings that exist', (page) => {
  const links = [...readFileSync(join(ROOT, page), 'utf8').matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)\)/g)];
  const brokenLinks = links.filter(
    ([, target, anchor]) => !readAnchors(join(ROOT, target ? join(dirname(page), target) : page)).includes(anchor),
  );
  expect(brokenLinks.map(([link]) => link)).toEqual([]);
});

test.each([
  ['stuckwatch sc', 'scan'],
  ['stuckwatch job po', 'poll'],
  ['stuckwatch run --max-wa', '--max-wait'],
  ['stuckwatch run --on-stuck res', 'restart'],
])('bash completes "%s"', (line, completion) => {
  const bin = createTempDirectory();
  symlinkSync(CLI, join(bin, 'stuckwatch'));
  const script = `eval "$(stuckwatch completion)"; COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
    _stuckwatch_yargs_completions; echo "\${COMPREPLY[@]}"`;
  const env = { ...process.env, SHELL: '/bin/bash', PATH: `${bin}:${process.env.PATH}` };
  expect(execFileSync('bash', ['-c', script], { env, encoding: 'utf8' }).trim()).toBe(completion);
});

test.each([[[]], [['frobnicate']], [['--frobnicate']]])('%j gets one line and exit 2', async (args) => {
  const { code, stderr } = await runCli(args);
  expect([code, stderr.trimEnd().split('\n').length]).toEqual([2, 1]);
});
