import { UNFINISHED_VERDICTS, type Verdict } from '../core/report.js';
import { toSingleLine } from '../output/masking/safe-text.js';
import { describeJob } from './describe.js';
import type { Job, JobScope } from './job.js';
import { compilePattern, searchWithTimeout, toSearchText } from './log/search.js';
import { type ContiguousRange, hashRanges, listSegments, readRanges } from './log/segments.js';
import { requireJob } from './store/load.js';

type Patterns = string | RegExp | readonly (string | RegExp)[];

export interface VerifyJobOptions extends JobScope {
  /** Regular expressions that the output must match. In a string, `^` and `$` match at every line. */
  expect?: Patterns | undefined;
  /** Regular expressions that it must not match. */
  reject?: Patterns | undefined;
}

export interface JobCheck {
  check: 'exit-code' | 'sha256' | 'expect' | 'reject' | 'agent';
  ok: boolean;
  message: string;
}

export interface VerifiedJob extends Job {
  ok: boolean;
  checks: JobCheck[];
}

const MATCH_TIMEOUT_MS = 10_000;
const FAILING_VERDICTS: Verdict[] = [...UNFINISHED_VERDICTS, 'failed'];

/** Checks the job's exit code, its log's hash, the `expect` and `reject` patterns, and any agent verdict. */
export async function verifyJob(name: string, options: VerifyJobOptions = {}): Promise<VerifiedJob> {
  const expected = compilePatterns('--expect', options.expect);
  const rejected = compilePatterns('--reject', options.reject);
  const stored = requireJob(name, options);
  const job = describeJob(stored);
  const ranges = readRanges(listSegments(stored.directory));
  const hasPatterns = expected.length + rejected.length > 0;
  const text = hasPatterns ? toSearchText(ranges) : '';
  const missingBytes = (job.log.bytes ?? 0) - (job.log.keptBytes ?? 0);
  const checks = [
    checkExitCode(job),
    checkHash(job, ranges),
    ...expected.map((pattern) => checkPattern('expect', pattern, text, missingBytes)),
    ...rejected.map((pattern) => checkPattern('reject', pattern, text, missingBytes)),
    ...checkAgentVerdict(job),
  ];
  return { ...job, ok: checks.every(({ ok }) => ok), checks };
}

function compilePatterns(option: string, patterns: Patterns = []): RegExp[] {
  return [patterns].flat().map((pattern) => compilePattern(option, pattern));
}

function checkExitCode({ status, exitCode }: Job): JobCheck {
  const message = exitCode === null ? `it has none: the job's status is ${status}` : `it is ${exitCode}`;
  return { check: 'exit-code', ok: status === 'completed', message };
}

function checkHash({ log }: Job, ranges: ContiguousRange[]): JobCheck {
  const createCheck = (ok: boolean, message: string): JobCheck => ({ check: 'sha256', ok, message });
  if (!log.keptSha256) return createCheck(false, 'none has been recorded');
  if (hashRanges(ranges).keptSha256 !== log.keptSha256)
    return createCheck(false, 'the log has changed since the job ended');
  const truncationNote =
    log.keptBytes === log.bytes ? '' : `, of the ${log.keptBytes} of ${log.bytes} bytes that were kept`;
  return createCheck(true, log.keptSha256 + truncationNote);
}

function checkPattern(check: 'expect' | 'reject', pattern: RegExp, text: string, missingBytes: number): JobCheck {
  const createCheck = (ok: boolean, detail: string): JobCheck => ({
    check,
    ok,
    message: `/${toSingleLine(pattern.source, 200)}/ ${detail}`,
  });
  const index = searchWithTimeout(text, pattern, MATCH_TIMEOUT_MS);
  if (index === undefined) return createCheck(false, 'is too slow to match');
  if (index >= 0) return createCheck(check === 'expect', `matches: ${toSingleLine(getLineAt(text, index), 200)}`);
  if (missingBytes === 0) return createCheck(check === 'reject', 'does not match');
  return createCheck(false, `may match in the ${missingBytes} bytes that were not kept; run with a larger --max-log`);
}

function getLineAt(text: string, index: number): string {
  const start = text.lastIndexOf('\n', index - 1) + 1;
  return text.slice(start, start + 16 * 1024).split('\n', 1)[0] as string;
}

/** An agent that abandons its work still exits with 0. */
function checkAgentVerdict({ agent }: Job): JobCheck[] {
  if (!agent) return [];
  const ok = !FAILING_VERDICTS.includes(agent.verdict);
  return [{ check: 'agent', ok, message: `${agent.verdict}: ${agent.reason}` }];
}
