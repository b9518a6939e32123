import { getAncestors, type Redirect, type Sequence, type Step } from './syntax/steps.js';

/** The step whose redirect or pipe supplies the stdin of `step`, or `undefined` if it inherits the tool's stdin. */
export function getStdinSource(step: Step): Step | undefined {
  return getAncestors(step).find(
    (ancestor) =>
      redirectsStdin(ancestor) ||
      (ancestor.parent?.kind === 'list' &&
        getExecCalls(ancestor.parent).some((exec) => exec.start < ancestor.start && redirectsStdin(exec))) ||
      (ancestor.parent?.kind === 'pipeline' && ancestor.parent.steps[0] !== ancestor) ||
      (ancestor.kind === 'wrapper' && (ancestor.program === '>()' || ancestor.program === 'xargs')),
  );
}

const redirectsStdin = ({ redirects }: Step): boolean =>
  redirects.some(({ operator, descriptor }) => operator.startsWith('<') && !descriptor);

/** The downstream stages of the pipeline that `step` writes to. */
export function getPipeReaders(step: Step): Step[] {
  const stage = getAncestors(step).find(
    (ancestor) => ancestor.parent?.kind === 'pipeline' && ancestor.parent.steps.at(-1) !== ancestor,
  );
  return stage?.parent?.kind === 'pipeline' ? stage.parent.steps.slice(stage.parent.steps.indexOf(stage) + 1) : [];
}

/** The output descriptors of `step` (1, 2) whose reader waits for EOF: the tool, or `$( … )`. */
export function getAwaitedOutputs(step: Step): number[] {
  const awaitedOutputs = new Set([1, 2]);
  for (const ancestor of getAncestors(step).reverse()) {
    const { parent } = ancestor;
    if (parent?.kind === 'pipeline' && parent.steps.at(-1) !== ancestor) {
      // The shell waits for a pipe's reader unless the pipeline is inside a job.
      if (getAncestors(parent).some(({ kind }) => kind === 'job')) awaitedOutputs.delete(1);
      else awaitedOutputs.add(1);
    }
    for (const exec of parent?.kind === 'list' ? getExecCalls(parent) : []) {
      if (exec.start < ancestor.start) for (const redirect of exec.redirects) applyRedirect(awaitedOutputs, redirect);
    }
    if (ancestor.kind === 'wrapper' && ancestor.program === '$()') awaitedOutputs.add(1);
    for (const redirect of ancestor.redirects) applyRedirect(awaitedOutputs, redirect);
  }
  return [1, 2].filter((descriptor) => awaitedOutputs.has(descriptor));
}

const execCache = new WeakMap<Sequence, Step[]>();

/** `exec >log` redirects all later steps of `list`. */
function getExecCalls(list: Sequence): Step[] {
  const execCalls = execCache.get(list) ?? list.steps.filter((step) => step.kind === 'call' && step.program === 'exec');
  execCache.set(list, execCalls);
  return execCalls;
}

function applyRedirect(awaitedOutputs: Set<number>, { operator, descriptor, target }: Redirect): void {
  if (operator.startsWith('<')) return;
  const duplication = (operator === '>&' ? /^(\d+)$/ : /^\/dev\/(?:fd\/(\d)|std(out|err))$/).exec(target.value);
  const sourceDescriptor = duplication && (duplication[1] ? Number(duplication[1]) : duplication[2] === 'out' ? 1 : 2);
  // `> >(tee log)` forwards the stream to the current stdout.
  const isAwaited = sourceDescriptor
    ? awaitedOutputs.has(sourceDescriptor)
    : target.value.startsWith('>(') && !target.value.includes('>', 1) && awaitedOutputs.has(1);
  const redirectsBoth =
    operator.startsWith('&') || (operator === '>&' && !descriptor && !duplication && target.value !== '-');
  for (const outputDescriptor of redirectsBoth ? [1, 2] : [descriptor ?? 1])
    isAwaited ? awaitedOutputs.add(outputDescriptor) : awaitedOutputs.delete(outputDescriptor);
}
