// What a process inherits from the run that started it, and keeps when ancestry is lost.
import { readProc, readProcLink } from './procfs.js';

type Environment = Record<string, string | undefined>;

// The id is in the variable's name, so that the processes of a nested run carry both runs' markers.
const RUN_PREFIX = 'STUCKWATCH_RUN_';
const RUN_VARIABLE = /^STUCKWATCH_RUN_([4-7][0-9a-f]{15})$/;
const JOB_VARIABLE = 'STUCKWATCH_JOB';

/**
 * A 63-bit number in hex: a set bit, 20 bits of the pid namespace, 22 bits of the supervisor's pid and 20 random bits.
 * It fits in a resource limit, and suffices to determine whether its run has ended.
 */
export function createRunId(): string {
  const randomBits = BigInt(Math.floor(Math.random() * 2 ** 20));
  return ((1n << 62n) | (getPidNamespace() << 42n) | (BigInt(process.pid) << 20n) | randomBits).toString(16);
}

/** `undefined` for a run in another pid namespace, where the number would mean another process. */
export function getSupervisorPid(runId: string): number | undefined {
  const id = BigInt(`0x${runId}`);
  return ((id >> 42n) & 0xfffffn) === getPidNamespace() ? Number((id >> 20n) & 0x3fffffn) : undefined;
}

/** The value holds the run's `--keep` patterns, each as `SOURCE` or `SOURCE/FLAGS`, so that `reap` can honour them later. */
export function createRunVariable(runId: string, keep: RegExp[]): Environment {
  // `-` stands for no patterns, so a hyphen in a pattern is encoded too.
  const encodePattern = ({ source, flags }: RegExp): string =>
    encodeURIComponent(source).replaceAll('-', '%2D') + (flags && `/${flags}`);
  return { [RUN_PREFIX + runId]: keep.map(encodePattern).join(',') || '-' };
}

export const hasRunVariable = (runId: string, environment: Environment): boolean => RUN_PREFIX + runId in environment;

export function parseRunKeepPatterns(runId: string, environment: Environment): RegExp[] {
  const value = environment[RUN_PREFIX + runId] ?? '-';
  try {
    const patterns = value === '-' ? [] : value.split(',').map((pattern) => pattern.split('/'));
    return patterns.map(([source = '', flags]) => new RegExp(decodeURIComponent(source), flags));
  } catch {
    return [];
  }
}

/**
 * The second marker is the soft limit on file locks: Linux does not enforce it, it survives `env -i`, and it is
 * world-readable. Returns its value for `runId`.
 */
export const encodeRunLimit = (runId: string): string => BigInt(`0x${runId}`).toString();

/** The runs whose markers a process carries. */
export function getRunIds(pid: number, environment: Environment): string[] {
  const ids = Object.keys(environment).flatMap((name) => RUN_VARIABLE.exec(name)?.[1] ?? []);
  const limit = readLimitMarker(pid);
  return limit.type === 'run' ? [...new Set([...ids, limit.runId])] : ids;
}

/** `default`: the limit is unlimited, as outside any run. `unknown`: it is unreadable, or has another value. */
export function readLimitMarker(pid: number): { type: 'run'; runId: string } | { type: 'default' | 'unknown' } {
  const limit = /^Max file locks +(\d{19}|unlimited) /m.exec(readProc(`${pid}/limits`))?.[1];
  if (limit === 'unlimited') return { type: 'default' };
  const runId = BigInt(limit ?? 0).toString(16);
  return RUN_VARIABLE.test(RUN_PREFIX + runId) ? { type: 'run', runId } : { type: 'unknown' };
}

/**
 * The environment for a durable job's runner. Enclosing runs and jobs, and `reap`, then exempt the runner and its
 * descendants. Runs and jobs inside it still own their processes.
 */
export function createJobEnvironment(name: string, base: Environment = process.env): Environment {
  const unmarked = Object.entries(base).filter(([variable]) => !RUN_VARIABLE.test(variable));
  return { ...Object.fromEntries(unmarked), [JOB_VARIABLE]: `${createRunId()}:${name}` };
}

/** The innermost job that an environment belongs to. */
export function parseJobMarker(environment: Environment): { id: string; name: string } | undefined {
  const [, id, name] = /^([0-9a-f]{16}):(.*)$/s.exec(environment[JOB_VARIABLE] ?? '') ?? [];
  return id === undefined ? undefined : { id, name: name as string };
}

/** This process's markers. A child with a custom environment still belongs to the enclosing runs and job. */
export function getInheritedMarkers(): Environment {
  const isMarker = (name: string): boolean => name === JOB_VARIABLE || RUN_VARIABLE.test(name);
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => isMarker(name)));
}

const getPidNamespace = (): bigint => BigInt(/\d+/.exec(readProcLink('self/ns/pid'))?.[0] ?? 0) & 0xfffffn;
