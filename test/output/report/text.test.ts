import { stripVTControlCharacters } from 'node:util';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { formatFinding, REPORT_FORMATS, renderReport, supportsColour } from '../../../src/output/report/render.js';
import {
  createCleanSession,
  createFinding,
  createManyTaskSession,
  createMultiSessionReport,
  createReport,
  createReportWithText,
  createStuckSession,
  getTimeAtMinute,
  WATCHER_COMMAND,
} from './samples.js';

const renderTextReport = (input, options = {}) => renderReport(input, 'text', { colour: false, ...options });

describe('the text report', () => {
  it("shows a stuck session's verdict, loss, last message, location, task, command and fix", async () => {
    expect(await renderTextReport(createReport(createStuckSession()))).toMatchInlineSnapshot(`
      "stuck  night.jsonl
        The agent waits for a task that has no bound.
        lost      2h, about $3.20, 1.2M tokens (of 2h40m, $12.87, 9.4M tokens)
        last said "I'll be notified when CI is done." (line 56)
        session   id-night.jsonl · claude · 2026-05-01 22:00:00 UTC

        error stuck-watch  night.jsonl:57
          The turn ended on a watcher that has no bound.
          task      b1 · still running, no bound
          command   until gh run view 42 --json status | grep -q completed; do sleep 20; done
          evidence  The loop has no limit on time or count.
          fix       Put the loop under \`timeout\`.
          instead   timeout 1800 sh -c 'until gh run view 42 --json status | grep -q completed; do sleep 20; done'
      "
    `);
  });

  it('gives a clean session one line, even with resolved findings', async () => {
    const findings = [
      createFinding({ resolved: true }),
      createFinding({ rule: 'unbounded-loop', severity: 'warning' }),
    ];
    expect(await renderTextReport(createReport(createCleanSession({ findings })))).toMatch(
      /^clean {2}day\.jsonl .*unbounded-loop.*\n$/,
    );
  });

  it('says what was done to a session that ended clean, and what was not read', async () => {
    const actions = [
      { type: 'stop-task' as const, at: getTimeAtMinute(5), message: 'Stopped task b1.', survivors: [77] },
    ];
    const output = await renderTextReport(createReport(createCleanSession({ actions, skippedRecords: 2 })));
    expect(output).toContain('Stopped task b1. (still alive: pid 77)');
    expect(output).toContain('Skipped 2 broken');
  });

  it('summarises hundreds of warnings and tasks, and still shows the cause', async () => {
    const warnings = Array.from({ length: 300 }, (_, n) =>
      createFinding({ rule: 'pipe-holder', severity: 'warning', line: n + 1 }),
    );
    const output = await renderTextReport(
      createReport({ ...createManyTaskSession(), findings: [...warnings, createFinding()] }),
    );
    expect(output.split('\n').length).toBeLessThan(25);
    expect(output).toMatch(/error stuck-watch[\s\S]*pipe-holder +×300/);
  });

  it('shows both ends of a long last message, and the sentence that it was judged on', async () => {
    const filler = 'More detail. '.repeat(100);
    const finalMessage = { text: `It is fixed. ${filler}I will wait. ${filler}See the PR.`, passive: true };
    const findings = [createFinding({ evidence: ['It said: "I will wait."'] })];
    const output = await renderTextReport(createReport(createStuckSession({ finalMessage, findings })));
    expect(output).toMatch(/"It is fixed\..{100,200}\[…\].{100,200}See the PR\."/);
    expect(output).toContain('It said: "I will wait."');
  });

  it('gives a shared fix once, and further findings a line each', async () => {
    const findings = Array.from({ length: 7 }, (_, n) => createFinding({ taskId: `t${n}`, line: n + 1 }));
    const output = await renderTextReport(createReport(createStuckSession({ findings })));
    expect(output.match(/Put the loop under/g)).toHaveLength(1);
    expect(output).toMatch(/more +stuck-watch, line 6: .*\n +stuck-watch, line 7: /);
  });

  it('wraps sentences and leaves commands whole', async () => {
    const reason = 'word '.repeat(40);
    const lines = (await renderTextReport(createReport(createStuckSession({ reason })), { width: 50 })).split('\n');
    expect(lines.filter((line) => line.length > 50)).toEqual([
      expect.stringContaining(WATCHER_COMMAND),
      expect.stringContaining(WATCHER_COMMAND),
    ]);
  });

  it('sums up 10,000 sessions, and ranks them by loss in a few screens', async () => {
    const output = await renderTextReport(createMultiSessionReport(10_000));
    expect(output).toMatch(
      /^10,000 sessions: 1,000 stuck, 9,000 clean\n +spent .*\n +lost .*\n\nCauses, by loss\n 1\. stuck-watch: 1,000 sessions/,
    );
    expect(output.match(/stuck-\d+(?=\.jsonl\n)/g)?.slice(0, 2)).toEqual(['stuck-9990', 'stuck-9980']);
    expect(output).toContain('950 more sessions');
    expect(output.split('\n').length).toBeLessThan(300);
  });

  it('ranks by cost as well as time, and puts a stuck session of unknown loss before a clean one', async () => {
    const output = await renderTextReport(
      createReport(
        createCleanSession({ file: 'd', lost: { ms: 1000 } }),
        createStuckSession({ file: 'c', lost: {} }),
        createStuckSession({ file: 'b', lost: { ms: 70_000, costUsd: 0.1 } }),
        createStuckSession({ file: 'a', lost: { ms: 60_000, costUsd: 40 } }),
      ),
    );
    expect([...output.matchAll(/^(?:stuck|clean) +(\w)\b/gm)].map(([, file]) => file)).toEqual(['a', 'b', 'c', 'd']);
  });

  it('reads the same in colour', async () => {
    const coloured = await renderTextReport(createMultiSessionReport(12), { colour: true });
    expect(coloured).toContain('\x1b[31m');
    expect(stripVTControlCharacters(coloured)).toBe(await renderTextReport(createMultiSessionReport(12)));
  });
});

describe.each(REPORT_FORMATS)('the %s format', (format) => {
  it('emits no terminal or CI runner commands', async () => {
    const hostile = `::error::a\n  ::stop-commands::b\r##[group]\x1b[2J\x1b]0;title\x07\x9b1m\u202e\x08 ${'::x:: '.repeat(30)}`;
    for (const sessions of [1, 12]) {
      const output = await renderReport(createReportWithText(hostile, sessions), format, { colour: false, width: 60 });
      expect(output).not.toMatch(/[^\P{Cc}\n]|\p{Bidi_Control}|^\s*::|##\[/mu);
      expect(output).toContain('stop-commands');
    }
  });

  it('renders a report with no sessions', async () => {
    expect(await renderReport(createReport(), format, { colour: false })).toMatch(/No sessions|"sessions": \[\]/);
  });
});

it('keeps every value in JSON', async () => {
  const input = createReportWithText('##[x] \\#\u202e\x9b\x1b');
  expect(JSON.parse(await renderReport(input, 'json', { colour: true }))).toEqual(input);
});

it('formats a live finding in a few masked lines', () => {
  const output = formatFinding(createFinding({ command: 'API_TOKEN=hunter2 \\\n make', pid: 9, ports: [80] }), {
    colour: false,
  });
  expect(output).toMatchInlineSnapshot(`
    "error stuck-watch (task b1, pid 9, port 80): The turn ended on a watcher that has no bound.
      command   API_TOKEN=[REDACTED] \\ make
      evidence  The loop has no limit on time or count.
      fix       Put the loop under \`timeout\`."
  `);
});

describe('supportsColour', () => {
  afterEach(() => vi.unstubAllEnvs());

  it.each([
    [true, {}, true],
    [false, {}, false],
    [true, { NO_COLOR: '1' }, false],
    [true, { NO_COLOR: '' }, true],
    [true, { TERM: 'dumb' }, false],
  ])('terminal: %s, environment: %j', (isTTY, env, expected) => {
    for (const [name, value] of Object.entries({ TERM: 'xterm', ...env })) vi.stubEnv(name, value);
    expect(supportsColour({ isTTY })).toBe(expected);
  });
});
