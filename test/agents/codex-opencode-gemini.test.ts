import { readdirSync, readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { AGENTS } from '../../src/agents/index.js';
import { createMonitor } from '../../src/index.js';
import { getFixturePath } from '../support/cli.js';
import { readFixtureRecords } from './read-events.js';

/** The first pattern that matches a recording's path gives its verdict. */
const VERDICTS = [
  [/permission-refused\.stream/, 'blocked'],
  [/\.hooks\./, 'unknown'],
  [/resumed\.stream|resume\.session|g-resume|stall-chunk-timeout/, 'clean'],
  [/gemini.*(c-empty-polls|h-stall)|http-\d+|idle-timeout|opencode.*h-refused/, 'failed'],
  [/passive-wait|empty-polls|c-cell-wait|e-daemon-sandboxed/, 'abandoned'],
  [/codex.*(f-until-loop|i-hooks\.)/, 'leftovers'],
  [/g-sig|h-stall|h-refused|f-chatty-loop|i-hooks-env/, 'open'],
  [/./, 'clean'],
] as const;

const RECORDINGS = ['recordings', 'other-formats']
  .flatMap((directory) =>
    readdirSync(getFixturePath(directory), { recursive: true }).map((path) => `${directory}/${path}`),
  )
  .filter((path) => /\/(codex|opencode|gemini)-.*\.jsonl?$/.test(path));

function readSessions(...paths: string[]) {
  const monitor = createMonitor();
  for (const path of paths) monitor.feed(readFileSync(getFixturePath(path)));
  monitor.end();
  return monitor.report().sessions;
}

test.for(RECORDINGS)('%s', (path) => {
  const verdict = VERDICTS.find(([pattern]) => pattern.test(path))?.[1];
  const agent = verdict === 'unknown' ? null : /\/(\w+)-/.exec(path)?.[1];
  expect(readSessions(path)).toMatchObject([{ agent, verdict }]);
});

test.for(['codex-0.177.4', 'opencode-1.19.5', 'gemini-0.72.0'])(
  '%s: a resume is one session, counted once',
  (agent) => {
    const runs = ['stream', 'resumed.stream'].map((form) => `recordings/${agent}/g-resume.${form}.jsonl`);
    expect(readSessions(...runs)).toMatchObject([{ verdict: 'clean', turns: [{}, {}], usage: { tokens: 4200 } }]);
  },
);

test("no agent's reader accepts another agent's record", () => {
  const claude = readdirSync(getFixturePath('recordings/claude-2.1.358')).map(
    (name) => `recordings/claude-2.1.358/${name}`,
  );
  for (const agent of AGENTS) {
    // A reader accepts the most record types after it has read its own records.
    const read = agent.createReader();
    const [own, others] = [true, false].map((isOwn) =>
      [...RECORDINGS, ...claude].filter((path) => path.includes(`/${agent.name}-`) === isOwn),
    ) as [string[], string[]];
    for (const record of readFixtureRecords(...own)) read(record);
    expect(readFixtureRecords(...others).filter((record) => read(record))).toEqual([]);
  }
});

test('a field of any type, anywhere in a record, is never a crash', async () => {
  const arbitraryValue = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.constantFrom({ toString: 0 }, [{ toString: 0 }], 'constructor'),
  );
  const property = fc.property(
    fc.constantFrom(...RECORDINGS),
    fc.iterator(fc.nat(11), { minLength: Infinity }),
    arbitraryValue,
    (path, randomValues, value) => {
      const monitor = createMonitor();
      for (const record of readFixtureRecords(path)) {
        monitor.feed(
          JSON.parse(JSON.stringify(record), (key, field) => (key && randomValues.next().value === 0 ? value : field)),
        );
      }
      monitor.end();
      expect(monitor.report().sessions.length).toBeGreaterThan(0);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 400, endOnFailure: true });
});
