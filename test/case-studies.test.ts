import { exec } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { CLI, ROOT } from './support/cli.js';

const studies = readdirSync(join(ROOT, 'docs/case-studies')).filter((name) => name !== 'README.md');

/** Each `console` block is a command and some lines of its output, in order. `…` stands for any text. */
function readExamples(page: string) {
  const blocks = readFileSync(join(ROOT, 'docs', page), 'utf8').matchAll(/^```console\n\$ (.+)\n([^`]|`(?!``))*```/gm);
  return [...blocks].map(([block, command]) => ({
    command,
    expectedLines: block.split('\n').slice(2, -1).filter(Boolean),
  }));
}

const toLinePattern = (line: string) =>
  new RegExp(`^${line.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replaceAll('…', '.*')}$`);

describe.each([...studies.map((name) => `case-studies/${name}`), 'reports.md'])('docs/%s', (page) => {
  const examples = readExamples(page);

  it('has a command to try', () => {
    expect(examples).not.toEqual([]);
  });

  it.for(examples)('shows the output of $command', async ({ command, expectedLines }, { skip }) => {
    skip(process.platform !== 'linux' && command.includes('held-pipe'), 'pipes are traced through /proc');
    const script = `exec 2>&1; ${command.replaceAll('npx stuckwatch', '"$CLI"')}; true`;
    const { stdout } = await promisify(exec)(script, { cwd: ROOT, env: { ...process.env, CLI } });
    let remainingLines = stdout.split('\n');
    for (const line of expectedLines) {
      const index = remainingLines.findIndex((actual) => toLinePattern(line).test(actual));
      expect(index, `"${line}" is missing or out of order in:\n${stdout}`).not.toBe(-1);
      remainingLines = remainingLines.slice(index + 1);
    }
  });
});
