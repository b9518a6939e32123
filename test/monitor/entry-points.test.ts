import { globSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { resolveLimits } from '../../src/core/limits.js';
import { createAgentMonitor } from '../../src/jobs/runner/agent-monitor.js';
import { Watcher } from '../../src/watch/watcher.js';
import { createTempDirectory, getFixturePath, ROOT } from '../support/cli.js';
import { appendToLog } from '../watch/support.js';

const { createMonitor, scan, supervise } = await import(join(ROOT, 'dist/index.js'));

const names = globSync('{recordings,other-formats}/*/*.{json,jsonl}', { cwd: getFixturePath('') }).filter(
  (name) => !name.includes('.hooks.'),
);
const getVerdicts = ({ sessions }) => sessions.map(({ verdict }) => verdict);
const expectedVerdicts = new Map();
for (const name of names) expectedVerdicts.set(name, getVerdicts(await scan(getFixturePath(name))));

/** Ends the run once the log has been forwarded, so that `run` has the same evidence as `scan`: no exit status. */
async function getRunVerdicts(path) {
  const controller = new AbortController();
  let remainingBytes = statSync(path).size;
  const stdout = new Writable({
    write(chunk, _, done) {
      remainingBytes -= chunk.length;
      if (remainingBytes === 0) controller.abort();
      done();
    },
  });
  const command = ['sh', '-c', 'cat "$0"; exec sleep 60', path];
  return getVerdicts((await supervise({ command, stdin: 'ignore', stdout, signal: controller.signal })).report);
}

function getMonitorVerdicts(path) {
  const monitor = createMonitor();
  monitor.feed(readFileSync(path));
  monitor.end();
  return getVerdicts(monitor.report());
}

function getJobVerdicts(path) {
  const watch = createAgentMonitor({ argv: ['cat', path], cwd: ROOT, env: {} });
  watch.push(readFileSync(path));
  return [watch.end({ status: 'stopped' })?.verdict];
}

const CHUNK_COUNT = 7;

const formatOutcome = (name, sessions, findings) =>
  `${name}: ${sessions.map(({ verdict }) => verdict)} ${findings.map(({ rule }) => rule).sort()}`;

describe('every recording gets the verdict of scan', () => {
  test('the recordings include a fork whose id changes, which is one clean session', () => {
    expect(names.length).toBeGreaterThan(250);
    expect(expectedVerdicts.get('other-formats/claude-2.1.123/fork-with-parent-id.session.jsonl')).toEqual(['clean']);
  });

  test.concurrent.for(names)('from createMonitor, run and a job: %s', async (name, { expect }) => {
    const [path, expected] = [getFixturePath(name), expectedVerdicts.get(name)];
    const actual = { monitor: getMonitorVerdicts(path), run: await getRunVerdicts(path), job: getJobVerdicts(path) };
    expect(actual).toEqual({ monitor: expected, run: expected, job: expected });
  });

  test('from watch, with the same findings, when it is written in arbitrary chunks', async (context) => {
    const scanned = [];
    for (const name of names) {
      const { sessions } = await scan([getFixturePath(name)]);
      const findings = sessions.flatMap((session) => session.findings);
      scanned.push(formatOutcome(name, sessions, findings));
    }

    const directory = createTempDirectory();
    for (const name of names) appendToLog(join(directory, name), '');
    // Freezes the clock until all logs are written, so that no deadline expires in the middle of one.
    vi.setSystemTime(Date.now());
    context.onTestFinished(() => void vi.useRealTimers());
    const events = [];
    const limits = resolveLimits({ maxWait: '3s' });
    const watcher = new Watcher([directory], { limits, disable: [], keep: [], onEvent: (event) => events.push(event) });
    context.onTestFinished(() => watcher.close());
    watcher.start();
    for (let chunkIndex = 0; chunkIndex < CHUNK_COUNT; chunkIndex++) {
      for (const name of names) {
        const bytes = readFileSync(getFixturePath(name));
        const getOffset = (index) => Math.floor((bytes.length * index) / CHUNK_COUNT);
        appendToLog(join(directory, name), bytes.subarray(getOffset(chunkIndex), getOffset(chunkIndex + 1)));
      }
      await sleep(100);
    }

    const getWatchedOutcome = (name, index) => {
      const path = join(directory, name);
      const sessions = watcher.getSessions().filter(({ log }) => log.path === path);
      const findings = events
        .filter(({ file }) => file === path)
        .map(({ finding, message }) => finding ?? { rule: message });
      const live = formatOutcome(name, sessions, findings);
      // For a log that ends inside a foreground loop, only a live clock shows that the deadline has expired.
      const isCutInLoop = scanned[index].endsWith(' open unbounded-loop');
      // Its task may still be working, and nothing shows a live reader that the agent has exited.
      if (name.endsWith('2026.7.35/d-npm-grandchild.session.jsonl'))
        return live.replace('open ', 'leftovers orphaned-task,');
      return isCutInLoop ? live.replace('stuck stuck-watch,', 'open ') : live;
    };
    expect(names.length).toBeGreaterThan(250);
    function advanceOneSecond() {
      vi.setSystemTime(Date.now() + 1000);
      return names.map(getWatchedOutcome);
    }
    await expect.poll(advanceOneSecond, { timeout: 60_000, interval: 500 }).toEqual(scanned);
  });
});
