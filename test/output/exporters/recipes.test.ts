import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  callShell,
  isAgentMissing,
  openSandbox,
  PASSIVE_MESSAGE,
  replyText,
  WATCHER_COMMAND,
} from '../../harness/index.js';
import { CLI, createTempDirectory, ROOT } from '../../support/cli.js';

const PAGE = readFileSync(join(ROOT, 'docs/fleet.md'), 'utf8');

test.skipIf(isAgentMissing('claude'))(
  'the GitHub Actions steps unblock the agent and write a summary',
  async (context) => {
    function* script() {
      yield callShell(WATCHER_COMMAND, { background: true });
      yield replyText(PASSIVE_MESSAGE);
      yield replyText('I looked myself, and CI has passed.');
    }
    const tempDirectory = createTempDirectory();
    symlinkSync(CLI, join(tempDirectory, 'stuckwatch'));
    const summary = join(tempDirectory, 'summary.md');
    const sandbox = await openSandbox(
      { script, env: { RUNNER_TEMP: tempDirectory, GITHUB_STEP_SUMMARY: summary } },
      context,
    );
    const steps = [...PAGE.matchAll(/^ {2}run: \|?(.*(?:\n {4}.*)*)/gm)].map(([, text]) => text.replace('20m', '2s'));
    const exitCodes = [];
    for (const step of steps) {
      const { code } = await sandbox.run({ argv: ['bash', '-ec', `PATH=$RUNNER_TEMP:$PATH\n${step}`] });
      exitCodes.push(code);
    }
    expect(exitCodes).toEqual([0, 0]);
    expect(readFileSync(summary, 'utf8')).toContain('unbounded-loop');
  },
);
