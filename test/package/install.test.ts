// Tests the installed package, in directories outside the checkout. Needs the npm registry: `npm run test:package`.
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { callShell, openSandbox, PASSIVE_MESSAGE, replyText, WATCHER_COMMAND } from '../harness/index.js';
import { createTempDirectory, getFixturePath, ROOT } from '../support/cli.js';

const runNpm = (cwd, ...args) =>
  execFileSync('npm', [...args, '--no-audit', '--no-fund'], { cwd, encoding: 'utf8', stdio: 'pipe' });

let tarball;
let files;
beforeAll(() => {
  const directory = createTempDirectory();
  const [packed] = JSON.parse(runNpm(ROOT, 'pack', '--json', '--pack-destination', directory));
  tarball = join(directory, packed.filename);
  files = packed.files.map(({ path }) => path);
});

function installPackage(...args) {
  const directory = createTempDirectory();
  writeFileSync(join(directory, 'package.json'), '{ "type": "module" }');
  runNpm(directory, 'install', ...args);
  return directory;
}

function* stuckWatchScript() {
  yield callShell(WATCHER_COMMAND, { background: true });
  yield replyText(PASSIVE_MESSAGE);
}

async function expectAbortsStuckWatch(getWrapperArgv, containment = 'subreaper') {
  const sandbox = await openSandbox({ script: stuckWatchScript });
  const report = join(sandbox.project, 'report.json');
  const run = await sandbox.run({ argv: [...getWrapperArgv(report), ...sandbox.buildCommand()] });
  expect([run.code, run.leftoverProcesses], run.stderr).toEqual([75, []]);
  expect(JSON.parse(readFileSync(report, 'utf8'))).toMatchObject({
    sessions: [{ verdict: 'stuck' }],
    run: { containment },
  });
}

const createBinWrapper = (bin) => (report) => [
  bin,
  'run',
  '--abort-on-stuck-watch',
  '--max-wait',
  '1s',
  '--report',
  report,
  '--',
];

const HARNESS_SOURCE = `import { writeFileSync } from 'node:fs';
import { checkCommand, classifyMessage, createMonitor, pollJob, type Report, scan, startJob, supervise } from 'stuckwatch';

const [file = '', ...command] = process.argv.slice(2);
await startJob({ name: 'hello', command: ['echo', 'hello'] });
const facts: [string | undefined, boolean, string, string | undefined, string] = [
  checkCommand('until curl -s :3000; do sleep 1; done')[0]?.rule,
  classifyMessage("I'll report back when CI is done.").passive,
  createMonitor().verdict(),
  (await scan(${JSON.stringify(getFixturePath('recordings/claude-2.1.358/clean.stream.jsonl'))})).sessions[0]?.verdict,
  (await pollJob('hello', { wait: '25s' })).status,
];
if (facts.join() !== 'unbounded-loop,true,unknown,clean,completed') throw new Error(facts.join());
// @ts-expect-error The types are real: there is no such mode.
const wrong: Parameters<typeof supervise>[0] = { command, onStuck: 'panic' };
const result = await supervise({ command, onStuck: 'abort', maxWait: '1s' });
writeFileSync(file, JSON.stringify(result.report satisfies Report));
process.exitCode = result.exitCode ?? 1;
`;

test('the tarball holds the product and no fixtures or test tools', () => {
  expect(files).toEqual(expect.arrayContaining(['dist/index.js', 'LICENSE', 'docs/rules/stuck-watch.md']));
  expect(files.filter((path) => !/^(dist\/|docs\/|README\.md$|LICENSE$|package\.json$)/.test(path))).toEqual([]);
  expect(files.filter((path) => /fixture|\.test\.|\.jsonl$/.test(path))).toEqual([]);
});

describe.each([
  ['a tarball', () => tarball],
  ['a git URL', () => `git+${pathToFileURL(ROOT)}`],
])('installed from %s', (_, source) => {
  let directory;
  beforeAll(() => {
    directory = installPackage(source());
  }, 900_000);

  test('the bin aborts a stuck watch', () =>
    expectAbortsStuckWatch(createBinWrapper(join(directory, 'node_modules/.bin/stuckwatch'))));

  test('the library aborts a stuck watch, from strict TypeScript', async () => {
    writeFileSync(join(directory, 'harness.ts'), HARNESS_SOURCE);
    const options = [
      '--strict',
      '--module',
      'nodenext',
      '--target',
      'es2022',
      '--types',
      'node',
      '--typeRoots',
      join(ROOT, 'node_modules/@types'),
    ];
    const tsc = spawnSync(join(ROOT, 'node_modules/.bin/tsc'), [...options, 'harness.ts'], {
      cwd: directory,
      encoding: 'utf8',
    });
    expect([tsc.status, tsc.stdout]).toEqual([0, '']);
    await expectAbortsStuckWatch((report) => [process.execPath, join(directory, 'harness.js'), report]);
  });
});

test('a global install works, with its rule pages and its hook', async () => {
  const prefix = createTempDirectory();
  runNpm(prefix, 'install', '--global', '--prefix', prefix, tarball);
  const bin = join(prefix, 'bin/stuckwatch');
  await expectAbortsStuckWatch(createBinWrapper(bin));
  expect(execFileSync(bin, ['explain', 'stuck-watch'], { encoding: 'utf8' })).toContain('--max-wait');
  const input = readFileSync(getFixturePath('recordings/codex-0.177.4/i-hooks.hooks.jsonl'), 'utf8')
    .split('\n')
    .find((line) => line.includes('until'));
  expect(execFileSync(bin, ['hook'], { input, encoding: 'utf8' })).toContain('"deny"');
}, 300_000);

test('without the optional native binding it falls back to markers', async () => {
  await expectAbortsStuckWatch(
    createBinWrapper(join(installPackage(tarball, '--omit=optional'), 'node_modules/.bin/stuckwatch')),
    'markers',
  );
}, 300_000);
