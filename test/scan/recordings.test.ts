import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scan } from '../../src/scan/scan.js';
import { LOG_FORMATS } from '../input/log-formats.js';
import { createTempDirectory, getFixturePath } from '../support/cli.js';

const rows = readFileSync(getFixturePath('recordings/verdicts.tsv'), 'utf8')
  .trim()
  .split('\n')
  .slice(1)
  .map((row) => row.split('\t') as [string, string]);

const DISTINCT_PARSER_FORMS = ['jsonl', 'as Python writes it', 'pretty array', 'pretty and prefixed amid other text'];

/** The form of a log is independent of its agent, so one scenario of each of these agents is tested in every form. */
const SINGLE_FORM_FILE = /^(?:copilot|openclaw|pi|qwen)-[\d.]+\/(?!b-passive-wait\.)/;

test.each(rows)('%s is %s in every saved form, with and without shortcuts', async (file, verdicts) => {
  const jsonl = readFileSync(getFixturePath(`recordings/${file}`), 'utf8');
  const path = join(createTempDirectory(), 'run.log');
  const outcomes: Record<string, unknown> = {};
  const forms = Object.entries(SINGLE_FORM_FILE.test(file) ? { jsonl: LOG_FORMATS.jsonl } : LOG_FORMATS);
  for (const [name, form] of forms) {
    writeFileSync(path, form(jsonl));
    const report = await scan(path);
    if (DISTINCT_PARSER_FORMS.includes(name)) expect(report, name).toEqual(await scan(path, { shortcuts: false }));
    outcomes[name] = report.sessions.map(({ verdict, sessionId, tasks, skippedRecords }) => ({
      verdict,
      sessionId,
      tasks: tasks.map(({ id, status }) => ({ id, status })),
      skippedRecords,
    }));
  }
  expect(outcomes.jsonl).toMatchObject([{ verdict: expect.stringMatching(`^(${verdicts})$`), skippedRecords: 0 }]);
  expect(outcomes).toEqual(Object.fromEntries(forms.map(([name]) => [name, outcomes.jsonl])));
});
