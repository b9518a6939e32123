import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { createOverview } from '../../../src/output/report/overview.js';
import { formatFinding, renderReport } from '../../../src/output/report/render.js';
import { createCleanSession, createFinding, createReport, createStuckSession, getTimeAtMinute } from './samples.js';

const createAuthFailure = (index) =>
  createCleanSession({
    file: `failed-${index}.jsonl`,
    verdict: 'failed',
    reason: `The agent reported an error: 401 Unauthorized, request ${index}`,
    error: { kind: 'auth', message: `401 Unauthorized, request ${index}` },
    usage: { tokens: 0 },
  });

function createSessionWithLoss(file, verdict, rule, lost) {
  const finding = createFinding({ rule, lost, fix: `Fix for ${rule}.` });
  return createCleanSession({
    file,
    verdict,
    reason: finding.message,
    findings: [finding],
    lost,
    usage: { tokens: 2e7, costUsd: 20 },
  });
}

const NIGHTLY_REPORT = createReport(
  ...Array.from({ length: 27 }, (_, index) => createAuthFailure(index)),
  createSessionWithLoss('small.jsonl', 'abandoned', 'abandoned-wait', { tokens: 1e6, costUsd: 1 }),
  createSessionWithLoss('large.jsonl', 'abandoned', 'abandoned-wait', { tokens: 4e6, costUsd: 4 }),
  createSessionWithLoss('idle.jsonl', 'stuck', 'stuck-watch', { ms: 30_000 }),
  createSessionWithLoss('polls.jsonl', 'clean', 'poll-spin', { tokens: 12_700_000 }),
);

it('starts with the totals and the causes, ranked by loss', async () => {
  const text = await renderReport(NIGHTLY_REPORT, 'text', { colour: false });
  expect(text.split('\n\n').slice(0, 2).join('\n\n')).toMatchInlineSnapshot(`
    "31 sessions: 1 stuck, 2 abandoned, 27 failed, 1 clean
      spent     $80.00, 80.0M tokens
      lost      30s, about $5.00, 17.7M tokens (6% of the cost)
      at risk   about $5.00, 5.0M tokens of that, in 2 unfinished sessions

    Causes, by loss
     1. poll-spin: 1 session, lost 12.7M tokens
        worst     polls.jsonl:57
        fix       Fix for poll-spin.
     2. abandoned-wait: 2 sessions, lost about $5.00, 5.0M tokens
        worst     large.jsonl:57 (about $4.00, 4.0M tokens)
        fix       Fix for abandoned-wait.
     3. stuck-watch: 1 session, lost 30s
        worst     idle.jsonl:57
        fix       Fix for stuck-watch.
     4. authentication error: 27 sessions
        worst     failed-0.jsonl:1
        error     401 Unauthorized, request 0
        fix       Renew the API key or log in again where the agent runs."
  `);
});

it.each(['text', 'markdown', 'html'] as const)('%s ranks the causes and does not repeat an error', async (format) => {
  const output = await renderReport(NIGHTLY_REPORT, format, { colour: false });
  expect(output).toMatch(
    /\$80\.00.*\$5\.00.*poll-spin.*polls\.jsonl.*Fix for poll-spin.*abandoned-wait.*large\.jsonl.*stuck-watch.*authentication error/s,
  );
  expect(new Set(output.match(/request \d+/g))).toEqual(new Set(['request 0']));
});

it('the losses of the causes add up to the total, even if findings overlap', async () => {
  const lossArbitrary = fc.record({ ms: fc.nat(1e6), tokens: fc.nat(1e6) });
  const findingArbitrary = fc
    .record({
      rule: fc.constantFrom('poll-spin', 'stuck-watch', 'stalled'),
      lost: lossArbitrary,
      resolved: fc.boolean(),
    })
    .map(createFinding);
  const sessionArbitrary = fc.record({ lost: lossArbitrary, findings: fc.array(findingArbitrary, { maxLength: 4 }) });
  const sumMember = (items, key) => items.reduce((total, { lost }) => total + lost[key], 0);
  await fc.assert(
    fc.property(fc.array(sessionArbitrary, { maxLength: 5 }), (sessions) => {
      const { causes } = createOverview(
        sessions.map((fields, index) => createStuckSession({ ...fields, file: `${index}` })),
      );
      for (const key of ['ms', 'tokens']) expect(sumMember(causes, key)).toBe(sumMember(sessions, key));
    }),
    { seed: 1 },
  );
});

describe('logs with the same session id', () => {
  const createLog = (file, minutes, tokens, verdict = 'clean') =>
    createCleanSession({
      file,
      sessionId: 'shared',
      verdict,
      usage: { tokens },
      startedAt: minutes && getTimeAtMinute(minutes[0]),
      endedAt: minutes && getTimeAtMinute(minutes[1]),
    });

  it.each([
    [
      'a stream and its session file',
      [
        ['file', [0, 9], 100, 'open'],
        ['stream', [0, 10], 100, 'abandoned'],
      ],
      ['stream'],
      100,
    ],
    [
      'a stream with no times',
      [
        ['stream', undefined, 100],
        ['file', [0, 9], 120],
      ],
      ['file'],
      120,
    ],
    [
      'a truncated copy',
      [
        ['part', [0, 4], 40, 'open'],
        ['file', [0, 9], 100],
      ],
      ['file'],
      100,
    ],
    [
      'the streams of two runs',
      [
        ['first', [0, 4], 60],
        ['second', [5, 9], 40],
      ],
      ['first', 'second'],
      100,
    ],
    [
      'two runs with no times',
      [
        ['first', undefined, 60],
        ['second', undefined, 40],
      ],
      ['first', 'second'],
      100,
    ],
    [
      'two equal streams with no times',
      [
        ['first', undefined, 60],
        ['second', undefined, 60],
      ],
      ['first'],
      60,
    ],
    [
      'one stream of a resumed session',
      [
        ['first', [0, 4], 60, 'abandoned'],
        ['file', [0, 9], 100],
      ],
      ['first'],
      100,
    ],
  ])('%s', (_, logs, expectedFiles, expectedTokens) => {
    const { problemSessions, otherSessions, totals } = createOverview(logs.map((fields) => createLog(...fields)));
    expect([...problemSessions, ...otherSessions].map(({ file }) => file)).toEqual(expectedFiles);
    expect(totals[0]).toEqual(['spent', `${expectedTokens} tokens`]);
  });

  it('are not merged if the id is missing', () => {
    const sessions = ['a', 'b'].map((file) => createCleanSession({ file, sessionId: null }));
    expect(createOverview(sessions).title).toBe('2 sessions');
  });
});

it.each([
  ['cd app && tail -f log', 'tail -f log', false],
  ['make', 'Repeated Bash call: make', false],
  [`${'make; '.repeat(60)}tail -f log`, 'tail -f log', true],
  ['make', 'It has waited for 5m.', true],
])('for the command %j, the evidence %j is shown: %s', (command, evidence, isShown) => {
  expect(formatFinding(createFinding({ command, evidence: [evidence] }), { colour: false }).includes('evidence')).toBe(
    isShown,
  );
});
