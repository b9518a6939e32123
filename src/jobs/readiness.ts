import { UsageError } from '../core/usage-error.js';
import { getListeningPorts } from '../process/inspect.js';
import type { ReadinessOptions } from './job.js';
import { compilePattern, searchWithTimeout, toSearchText } from './log/search.js';
import { getEndOffset, listSegments, readRanges } from './log/segments.js';
import { CONTEXT_BYTES, trimLeadingPartialLine } from './log/text.js';
import { findJobProcesses } from './processes.js';
import type { StoredJob } from './store/load.js';

const MATCH_TIMEOUT_MS = 2000;
/** A port check reads the whole process table. */
const PORT_CHECK_INTERVAL_MS = 200;

type ReadinessCheck = (job: StoredJob) => boolean;

/** Returns a check that is true while all given conditions hold, or `undefined` if `options` has none. */
export function createReadinessCheck({ untilPort, untilOutput }: ReadinessOptions): ReadinessCheck | undefined {
  const checks = [
    ...(untilOutput === undefined ? [] : [createOutputCheck(compilePattern('--until-output', untilOutput))]),
    ...(untilPort === undefined ? [] : [createPortCheck(untilPort)]),
  ];
  if (checks.length === 0) return undefined;
  return (job) => (job.status === 'running' || job.status === 'completed') && checks.every((check) => check(job));
}

/** Only a listening socket of the job's own processes counts: another program may have the same port. */
function createPortCheck(port: number): ReadinessCheck {
  if (!Number.isInteger(port) || port < 1 || port > 65_535)
    throw new UsageError(`--until-port must be an integer from 1 to 65535, got ${port}`);
  let checkedAt = Number.NEGATIVE_INFINITY;
  let isListening = false;
  return (job) => {
    if (job.status !== 'running') return false;
    if (performance.now() - checkedAt < PORT_CHECK_INTERVAL_MS) return isListening;
    const portsByPid = getListeningPorts(findJobProcesses(job).map(({ pid }) => pid));
    isListening = portsByPid.values().some((ports) => ports.includes(port));
    checkedAt = performance.now();
    return isListening;
  };
}

/** Searches all retained output, including what earlier polls returned. Each later call searches only what is new. */
function createOutputCheck(pattern: RegExp): ReadinessCheck {
  let searchedOffset: number | undefined;
  let hasMatch = false;
  return ({ directory }) => {
    if (hasMatch) return true;
    const segments = listSegments(directory);
    if (getEndOffset(segments) === searchedOffset) return false;
    const ranges = readRanges(segments, (searchedOffset ?? 0) - CONTEXT_BYTES).map(trimLeadingPartialLine);
    searchedOffset = getEndOffset(segments);
    const index = searchWithTimeout(toSearchText(ranges), pattern, MATCH_TIMEOUT_MS);
    if (index === undefined) throw new UsageError(`--until-output: matching took more than ${MATCH_TIMEOUT_MS} ms`);
    hasMatch = index >= 0;
    return hasMatch;
  };
}
