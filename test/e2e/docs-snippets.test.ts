import { globSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callShell, openSandbox, PASSIVE_MESSAGE, replyText, WATCHER_COMMAND } from '../harness/index.js';
import { ROOT } from '../support/cli.js';

const snippets = globSync(['README.md', 'docs/**/*.md'], { cwd: ROOT }).flatMap((page) =>
  Array.from(readFileSync(join(ROOT, page), 'utf8').matchAll(/^```ts\n(.*?)^```/gms), ([, source], index) => ({
    page,
    index,
    source,
  })),
);

/** The agent gets stuck, and the snippet's `maxWait` is shortened so that its handling of that is run too. */
test.for(snippets)('snippet $index of $page runs', async ({ source }) => {
  const sandbox = await openSandbox({
    files: { 'package.json': JSON.stringify({ type: 'module', scripts: { test: 'true' } }) },
    *script() {
      yield callShell(WATCHER_COMMAND, { background: true });
      yield replyText(PASSIVE_MESSAGE);
    },
  });
  const modulesDirectory = join(sandbox.project, 'node_modules');
  await mkdir(modulesDirectory);
  symlinkSync(ROOT, join(modulesDirectory, 'stuckwatch'));
  symlinkSync(join(ROOT, 'node_modules/@anthropic-ai'), join(modulesDirectory, '@anthropic-ai'));
  writeFileSync(join(sandbox.project, 'snippet.ts'), source.replace(/maxWait: '\w+'/, "maxWait: '1s'"));
  const run = await sandbox.run({ argv: [process.execPath, 'snippet.ts'] });
  expect(run.code, run.stderr).toBe(0);
  if (source.includes('maxWait')) expect(run.requests.at(-1).input).toMatch(/stuckwatch|task-notification/);
});
