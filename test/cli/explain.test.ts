import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { RULE_IDS } from '../../src/core/findings.js';
import { createTempDirectory, ROOT, runCli } from '../support/cli.js';

test("prints a rule's page from any directory", async () => {
  const { stdout } = await runCli(['explain', 'unbounded-loop'], { cwd: createTempDirectory() });
  expect(stdout).toBe(readFileSync(join(ROOT, 'docs/rules/unbounded-loop.md'), 'utf8'));
});

test('with no rule, it lists each with a sentence', async () => {
  const lines = (await runCli(['explain'])).stdout.trimEnd().split('\n');
  expect(lines).toEqual(RULE_IDS.map((id) => expect.stringMatching(`^${id} +\\S.*\\.$`)));
});

test.for(['no-such-rule', '../agents'])('%s is a usage error', async (name) => {
  expect(await runCli(['explain', name])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('there is no rule'),
  });
});
