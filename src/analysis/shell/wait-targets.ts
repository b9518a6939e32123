import type { WaitTarget } from '../../core/command.js';
import { getInputFileWords, getWrittenPaths, writesFiles } from './files.js';
import type { Blocker } from './lifetime.js';
import { parseProcessSearch } from './process-search.js';
import { getOperands, getOptionValues, hasOption } from './programs/options.js';
import { isControlCall, isReadOnlyCall } from './programs/read-only-programs.js';
import { getStdinSource } from './streams.js';
import { resolveWordPath } from './syntax/paths.js';
import {
  type Call,
  collectCalls,
  collectSteps,
  getAncestors,
  getWords,
  isRemote,
  type Loop,
  type Step,
  type Word,
} from './syntax/steps.js';

const OTHER_TARGET: WaitTarget = { kind: 'other' };
const LOCAL_HOST = '(?:localhost|127\\.0\\.0\\.1|0\\.0\\.0\\.0|\\[?::1\\]?)';
const LOCAL_URL = new RegExp(`^(?:(https?)://)?(?:${LOCAL_HOST}|(?=:))(?::(\\d+))?(?:[/?]|$)`);
const FILTER_PROGRAM = /^([ef]?grep|rg|wc|head|tail|cut|tr|sort|uniq|jq|yq|sed|awk|gawk|cat)$/;

/** The resources that a loop's condition depends on, or that a follower reads. */
export function getWaitTargets({ kind, step }: Blocker): WaitTarget[] {
  if (isRemote(step)) return [OTHER_TARGET];
  if (kind === 'endless')
    return step.program === 'tail' && getInputFileWords(step).length > 0 ? getFileTargets(step) : [OTHER_TARGET];
  const targets = getLoopProbes(step).flatMap((call) => (isRemote(call) ? OTHER_TARGET : getProbeTargets(call)));
  // A loop that does work, or writes what it reads, can satisfy its own exit condition.
  const steps = collectSteps(step);
  const writtenPaths = new Set(getWrittenPaths(steps));
  const writesUnknownPath = steps.some(
    (descendant) => writesFiles(descendant) && getWrittenPaths([descendant]).length === 0,
  );
  const maySatisfyOwnCondition =
    writesUnknownPath ||
    targets.some((target) => target.kind === 'file' && writtenPaths.has(target.path)) ||
    steps.some((descendant) => descendant.kind === 'call' && !isReadOnlyCall(descendant));
  return targets.length > 0 && !maySatisfyOwnCondition ? targets : [...targets, OTHER_TARGET];
}

/** The calls that determine whether `loop` repeats: its test, the guards of its exits, and their data dependencies. */
export function getLoopProbes(loop: Loop): Call[] {
  const calls = collectCalls(loop);
  const conditionSteps = new Set<Step>(loop.test ? [loop.test] : []);
  const addGuards = (call: Call): void => {
    const ancestors = getAncestors(call);
    for (const [index, ancestor] of ancestors.slice(0, ancestors.indexOf(loop)).entries()) {
      if (ancestor.kind === 'branch') for (const { test } of ancestor.arms) test && conditionSteps.add(test);
      if (ancestor.kind === 'loop' && ancestor.test) conditionSteps.add(ancestor.test);
      if (ancestor.kind === 'chain')
        for (const step of ancestor.steps.slice(0, ancestor.steps.indexOf(ancestors[index - 1] as Step)))
          conditionSteps.add(step);
    }
  };
  for (const call of calls) if (/^(break|continue|exit|return|kill)$/.test(call.program)) addGuards(call);
  const setters = new Map<string, Call[]>();
  for (const call of calls)
    for (const { name } of call.assignments) setters.get(name)?.push(call) ?? setters.set(name, [call]);
  const probes = new Set<Call>();
  // A worklist: `conditionSteps` grows during iteration, as each variable adds the calls that assign it.
  for (const step of conditionSteps) {
    for (const call of collectCalls(step)) {
      probes.add(call);
      for (const name of getWords(call).flatMap((word) => word.variableNames)) {
        // `$?` may come from any call, so all calls are probes.
        if (name === '?') return calls;
        for (const setter of setters.get(name) ?? []) {
          addGuards(setter);
          conditionSteps.add(setter);
        }
        setters.delete(name);
      }
    }
  }
  return [...probes];
}

function getProbeTargets(call: Call): WaitTarget[] {
  const search = parseProcessSearch(call);
  if (search) {
    const { source, ignoreCase, isFiltered, exclusions } = search;
    const isSimpleSearch = source !== undefined && !isFiltered && exclusions.length === 0 && continuesOnSuccess(call);
    return [isSimpleSearch ? { kind: 'pattern', source, ignoreCase } : OTHER_TARGET];
  }
  const pids = getProbedPids(call);
  if (pids.length > 0)
    return pids.map(({ isKnown, value }) =>
      isKnown && /^[1-9]\d*$/.test(value) && continuesOnSuccess(call)
        ? { kind: 'pid', pid: Number(value) }
        : OTHER_TARGET,
    );
  if (getInputFileWords(call).length > 0) return isReadOnlyCall(call) ? getFileTargets(call) : [OTHER_TARGET];
  const port = getProbedPort(call);
  if (port) return [{ kind: 'port', port }];
  if (
    call.program === 'date' ||
    call.program === 'read' ||
    getWords(call).some((word) => word.variableNames.some((name) => /^(SECONDS|RANDOM|EPOCH.*)$/.test(name)))
  )
    return [OTHER_TARGET];
  if (call.program === 'test' && call.args.some(({ value }) => /^-(nt|ot|ef)$/.test(value))) return [OTHER_TARGET];
  return isControlCall(call) || (FILTER_PROGRAM.test(call.program) && getStdinSource(call)?.parent?.kind === 'pipeline')
    ? []
    : [OTHER_TARGET];
}

function getFileTargets(call: Call): WaitTarget[] {
  return getInputFileWords(call).map((word) => {
    const path = resolveWordPath(word, call.cwd);
    return path && !/^\/(proc|sys|dev)\//.test(path) ? { kind: 'file', path } : OTHER_TARGET;
  });
}

/** The pid arguments whose liveness `call` tests. */
function getProbedPids(call: Call): Word[] {
  if (call.program === 'kill' && hasOption(call, '-0')) return getOperands(call);
  if (call.program === 'ps') return getOptionValues(call, '-p --pid');
  const procPath = call.program === 'test' ? call.args[1] : undefined;
  return procPath && /^\/proc\/[^/]+\/?$/.test(procPath.value)
    ? [{ ...procPath, value: procPath.value.split('/')[2] as string }]
    : [];
}

/** True if the loop repeats while `probe` succeeds. False if unknown. */
function continuesOnSuccess(probe: Call): boolean {
  let polarity = true;
  let child: Step = probe;
  for (const ancestor of getAncestors(probe).slice(1)) {
    if (ancestor.kind === 'loop') return ancestor.test === child && polarity;
    if (ancestor.kind === 'not') polarity = !polarity;
    else if (ancestor.kind === 'call') {
      const passesOnMatch = getOutputTestPolarity(ancestor);
      if (passesOnMatch === undefined) return false;
      polarity = polarity === passesOnMatch;
    } else if (ancestor.kind === 'branch') {
      const arm = ancestor.arms.find(({ test }) => test === child);
      if (arm) return exitsLoop(arm.body) ? !polarity : polarity && ancestor.arms.some(({ body }) => exitsLoop(body));
    } else if (ancestor.kind === 'chain') {
      const index = ancestor.steps.indexOf(child);
      const exitIndex = ancestor.steps.findIndex((step, stepIndex) => stepIndex > index && exitsLoop(step));
      if (exitIndex > 0) return (ancestor.operators[exitIndex - 1] === '||') === polarity;
    } else if (ancestor.kind === 'list' && ancestor.steps.at(-1) !== child) return false;
    child = ancestor;
  }
  return false;
}

const exitsLoop = (step: Step): boolean =>
  collectSteps(step).some(
    (descendant) => descendant.kind === 'call' && /^(break|exit|return)$/.test(descendant.program),
  );

/** For a test of a probe's output: true if it passes on a match, false if it passes on no match. */
function getOutputTestPolarity({ program, args }: Call): boolean | undefined {
  const text = args.map((word) => (word.substitutions.length > 0 ? 'OUT' : word.value)).join(' ');
  if (program !== 'test') return undefined;
  if (/^(-n OUT|OUT|OUT (-gt|-ne|!=) 0|OUT -ge 1|OUT != )$/.test(text)) return true;
  return /^(-z OUT|OUT (-eq|==?|-le) 0|OUT -lt 1|OUT ==? )$/.test(text) ? false : undefined;
}

/** The local port that `call` connects to. */
export function getProbedPort(call: Call): number | undefined {
  const operands = getOperands(call);
  const values = operands.map(({ value }) => value);
  const devicePort = call.redirects
    .map(({ target }) => new RegExp(`^/dev/tcp/${LOCAL_HOST}/(\\d+)$`).exec(target.value)?.[1])
    .find(Boolean);
  if (devicePort) return Number(devicePort);
  if (/^(curl|wget|http|xh)$/.test(call.program) && values.length === 1) {
    const url = LOCAL_URL.exec(values[0] as string);
    const isPortUnknown = !url?.[2] && !operands[0]?.isKnown;
    return url && !isPortUnknown && (url[2] || !values[0]?.startsWith(':'))
      ? Number(url[2] ?? (url[1] === 'https' ? 443 : 80))
      : undefined;
  }
  if (/^(nc|ncat|netcat)$/.test(call.program) && new RegExp(`^${LOCAL_HOST}$`).test(values[0] ?? ''))
    return Number(values[1]) || undefined;
  return undefined;
}
