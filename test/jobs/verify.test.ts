import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { VerifyJobOptions } from '../../src/jobs/index.js';
import { jobs, useProjectFixture } from './support.js';

const project = useProjectFixture();

async function getFailedChecks(options: VerifyJobOptions = {}) {
  const { ok, checks } = await jobs.verifyJob('a', { ...project, ...options });
  expect(ok).toBe(checks.every((check) => check.ok));
  return checks.filter((check) => !check.ok).map(({ check }) => check);
}

test('checks patterns, line by line and without colours', async () => {
  await project.run('a', "printf 'start\\n\\033[32m12\\033[0m passed\\n1 skipped, TOKEN=s3cret-value\\n'");
  expect(await getFailedChecks({ expect: ['^\\d+ passed$', /START/i], reject: 'failed' })).toEqual([]);
  expect(await getFailedChecks({ expect: 'coverage', reject: 'skipped' })).toEqual(['expect', 'reject']);
  expect(await project.cli('verify', '--expect', 'passed', 'a')).toMatchObject({ code: 0 });
  const rejected = await project.cli('verify', 'a', '--reject', 'nothing', '--reject', 'skipped');
  expect(rejected).toMatchObject({ code: 1, stdout: expect.stringContaining('matches: 1 skipped, TOKEN=[REDACTED]') });
});

test('fails for a job that failed or has not ended', async () => {
  await project.run('a', 'exit 1');
  expect(await getFailedChecks()).toEqual(['exit-code']);
  await project.start('a', 'sleep 600');
  expect(await getFailedChecks()).toEqual(['exit-code', 'sha256']);
});

test('notices a changed log', async () => {
  const { log } = await project.run('a', 'echo 1 failed');
  expect(log.sha256).toBe(createHash('sha256').update('1 failed\n').digest('hex'));
  writeFileSync(log.path, '0 failed\n');
  expect(await getFailedChecks()).toEqual(['sha256']);
});

test('beyond maxLog, checks the retained output and fails a pattern that could match the rest', async () => {
  const { log } = await project.run('a', 'seq 10000; echo ERROR; seq 10000; echo done', { maxLog: '4KB' });
  expect(log.keptBytes).toBeLessThanOrEqual(4096);
  expect(await getFailedChecks({ expect: '^done$' })).toEqual([]);
  expect(await getFailedChecks({ reject: 'ERROR' })).toEqual(['reject']);
  expect((await project.cli('log', 'a')).stdout).toMatch(
    /^1\n2\n.*\n\[\d+ bytes of output were not kept\]\n.*\ndone\n$/s,
  );
});

test('times out on catastrophic backtracking', async () => {
  await project.run('a', `echo ${'a'.repeat(60)}!`);
  expect(await getFailedChecks({ reject: '^(a+)+$' })).toEqual(['reject']);
});
