import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { REPORT_FORMATS, renderReport } from '../../../src/output/report/render.js';
import { getFixturePath, runCli } from '../../support/cli.js';
import { createReport, createStuckSession } from './samples.js';

const KEY = `ghp_${'q7Zk2Lm9X'.repeat(4)}`;

it.each(REPORT_FORMATS)('masks secrets in the %s report', async (format) => {
  const input = readFileSync(getFixturePath('case-studies/ci-watcher.jsonl'), 'utf8')
    .replaceAll('gh run view', 'GH_TOKEN=hunter2 gh run view')
    .replaceAll('Wait for CI', `Wait with ${KEY}`)
    .replaceAll('The fix is pushed.', `I pushed with ${KEY}.`);
  const { stdout, code } = await runCli(['scan', '-', '--format', format], { input });
  expect(code).toBe(1);
  expect(stdout).toContain('GH_TOKEN=[REDACTED]');
  expect(stdout).not.toMatch(/hunter2|q7Zk/);
});

it.each(['text', 'markdown', 'html'] as const)('masks a secret in a file name in the %s report', async (format) => {
  const output = await renderReport(createReport(createStuckSession({ file: `${KEY}.log` })), format, {
    colour: false,
  });
  expect(output).toContain('REDACTED');
  expect(output).not.toContain('q7Zk');
});
