import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect, it } from 'vitest';
import { createReportJsonSchema, reportSchema } from '../../../tools/report-schema.js';
import { createTempDirectory, getFixturePath, ROOT, runCli } from '../../support/cli.js';
import { createReport, createReportWithText, createStuckSession } from './samples.js';

const SCHEMA_PATH = join(ROOT, 'docs/report.schema.json');

const createValidator = () =>
  new Ajv({ formats: { 'date-time': (text) => !Number.isNaN(Date.parse(text)) } }).compile(createReportJsonSchema());

it('is published as it is defined; `npx vitest run -u test/output/report/schema` rewrites the file', async () => {
  await expect(`${JSON.stringify(createReportJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(SCHEMA_PATH);
});

it('accepts a report with a run, and refuses an unknown verdict', () => {
  const validate = createValidator();
  expect(validate(createReportWithText('x'))).toBe(true);
  expect(reportSchema.parse(createReportWithText('x'))).toEqual(createReportWithText('x'));
  expect(validate(createReport(createStuckSession({ verdict: 'fine' as never })))).toBe(false);
});

it('describes every field of real reports', async () => {
  const { stdout } = await runCli([
    'scan',
    '--format',
    'json',
    getFixturePath('recordings'),
    getFixturePath('case-studies'),
    'missing.jsonl',
  ]);
  const actualReport = JSON.parse(stdout);
  expect(actualReport.sessions.length).toBeGreaterThan(100);
  const validate = createValidator();
  validate(actualReport);
  expect(validate.errors).toBeNull();
  // Parsing drops fields that the schema does not know.
  expect(reportSchema.parse(actualReport)).toEqual(actualReport);
});

it('describes every field of the report of a run', async () => {
  const file = join(createTempDirectory(), 'report.json');
  await runCli(['run', '--report', file, '--', 'cat', getFixturePath('case-studies/false-success.jsonl')]);
  const actualReport = JSON.parse(readFileSync(file, 'utf8'));
  expect(actualReport).toMatchObject({ run: { exitCode: 0 }, sessions: [{ verdict: 'abandoned' }] });
  expect(reportSchema.parse(actualReport)).toEqual(actualReport);
});
