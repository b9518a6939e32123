import { isControlCall, isReadOnlyCall } from './programs/read-only-programs.js';
import { isSleepCall } from './programs/sleep.js';
import { type Call, collectCalls, collectSteps, getWords, type Loop, type Step, type Word } from './syntax/steps.js';

const PAGINATION_VARIABLE = /page|cursor|offset|marker|^(after|next)(_|$)/i;
const PAGINATION_PARAMETER = /\b(page|cursor|offset)=|(starting|next|continuation|page)[-_]?token/i;

/** Distinguishes a wait from a computation with no provable bound, such as API pagination or directory traversal. */
export function isWaitOrRetryLoop(loop: Loop, test: Step): boolean {
  const calls = collectCalls(loop);

  const probes = collectCalls(test);
  const hasConstantTest = probes.every(
    (call) =>
      /^(true|:|false)$/.test(call.program) ||
      (call.program === 'test' && call.args.every((word) => word.isKnown) && call.args.length === 1),
  );
  if (hasConstantTest && !calls.some((call) => /^(break|exit|return)$/.test(call.program))) return true;
  if (calls.some(isSleepCall)) return !isPagination(calls);
  if (calls.some((call) => /^(read|shift|cd|pushd|popd)$/.test(call.program)) || hasLoopCarriedDependency(calls))
    return false;
  if (isPureComputation(calls, probes) || calls.some(usesRandomValue) || probes.some((call) => call.program === 'wait'))
    return false;
  // `while ! git pull; do echo again; done` only retries.
  if (collectSteps(test).some(({ kind }) => kind === 'not') && collectCalls(loop.body).every(isReadOnlyCall))
    return true;
  if (
    hasConstantTest ||
    collectSteps(test).some(
      (step) =>
        step.kind === 'not' && step.body.kind !== 'call' && collectCalls(step).some((call) => call.program !== 'test'),
    )
  )
    return true;
  // `while git stash drop` and `while grep -q x f; do sed -i … f; done` consume finite state.
  const mutatingCalls = calls.filter((call) => !isReadOnlyCall(call));
  if (mutatingCalls.some((call) => /^(git|sed|perl|rm|rmdir|mv|umount|iptables|kill|pkill)$/.test(call.program)))
    return false;
  return mutatingCalls.length === 0 || probes.some((call) => call.program !== 'test');
}

/** True if the loop assigns a variable that it tests, and reads no program output, file, socket or clock. */
function isPureComputation(calls: Call[], probes: Call[]): boolean {
  const testedNames = new Set(probes.flatMap(getWords).flatMap((word) => word.variableNames));
  const readsExternalState = (call: Call): boolean =>
    !isControlCall(call) ||
    call.program === 'date' ||
    call.redirects.length > 0 ||
    (call.program === 'test' && /^-[a-mo-yA-Z]$/.test(call.args[0]?.value ?? ''));
  return (
    !calls.some(readsExternalState) && calls.some((call) => call.assignments.some(({ name }) => testedNames.has(name)))
  );
}

/** A search for a free port or name tries a new value in each iteration. */
const usesRandomValue = (call: Call): boolean =>
  /^(shuf|uuidgen)$/.test(call.program) ||
  call.assignments.some(({ value }) => value.variableNames.some((name) => /^S?RANDOM$/.test(name)));

/** A pagination loop sleeps for rate limiting, not to wait. */
function isPagination(calls: Call[]): boolean {
  const assignedNames = new Set(calls.flatMap((call) => call.assignments.map(({ name }) => name)));
  const hasPageCursor = ({ variableNames, value }: Word): boolean =>
    variableNames.some((name) => assignedNames.has(name) && PAGINATION_VARIABLE.test(name)) ||
    (variableNames.some((name) => assignedNames.has(name)) && PAGINATION_PARAMETER.test(value));
  return calls.some(
    (call) => /^(curl|wget|http|gh|glab|aws|az|gcloud)$/.test(call.program) && call.args.some(hasPageCursor),
  );
}

/** Excludes output targets, as in `>run$n.log`, which do not affect what an iteration does. */
const getInputWords = (call: Call): Word[] =>
  getWords({ ...call, redirects: call.redirects.filter(({ operator }) => operator.startsWith('<')) });

/** True if an iteration uses a value derived from a previous iteration. */
function hasLoopCarriedDependency(calls: Call[]): boolean {
  const remainingAssignments = new Map<string, number>();
  for (const call of calls)
    for (const { name } of call.assignments) remainingAssignments.set(name, (remainingAssignments.get(name) ?? 0) + 1);
  const carriedNames = new Set<string>();
  for (const call of calls) {
    // `calls` lists a call before its substitutions.
    const readNames = collectCalls(call)
      .flatMap(getInputWords)
      .flatMap((word) => word.variableNames);
    const readsCarriedValue = readNames.some((name) => carriedNames.has(name) || remainingAssignments.get(name));
    if (readsCarriedValue && call.assignments.length === 0 && !/^(echo|printf|test)$/.test(call.program)) return true;
    for (const { name } of call.assignments) {
      remainingAssignments.set(name, (remainingAssignments.get(name) ?? 1) - 1);
      if (readsCarriedValue) carriedNames.add(name);
    }
  }
  return calls.some(
    (call) =>
      call.program === 'test' && call.args.some((word) => word.variableNames.some((name) => carriedNames.has(name))),
  );
}
