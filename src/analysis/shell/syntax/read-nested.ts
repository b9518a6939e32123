import { getOperands, hasOption } from '../programs/options.js';
import { SHELLS, unwrapCall } from '../programs/wrappers.js';
import { UnanalyzableCommandError } from './limits.js';
import { assignVariable, createCallFromWords, registerJob } from './read-call.js';
import { readSource, readStep } from './read-step.js';
import { splitTest } from './read-test.js';
import type { Scope } from './scope.js';
import { createNestedSource, getSourceText, type Source, type WordSegment } from './source.js';
import type { Call, Step, Word, Wrapper } from './steps.js';

/** Inlines a `call` that runs shell code or another command. Returns any other call unchanged. */
export function inlineCall(call: Call, scope: Scope): Step {
  return scope.shared.budget.runStep(
    () =>
      inlineFunction(call, scope) ??
      inlineEval(call, scope) ??
      inlineLet(call, scope) ??
      inlineShell(call, scope) ??
      inlineWrapper(call, scope) ??
      call,
  );
}

export function readTrap(call: Call, scope: Scope): void {
  const [action] = getOperands(call);
  if (!action || action.value === '-') return;
  const source = createSourceFromWords([action], scope);
  scope.shared.traps.push(() =>
    createWrapper({ ...call, redirects: [] }, 'child', [], readSource(scope.createSubshell(source))),
  );
}

function createWrapper(call: Call, location: Wrapper['location'], args: Word[], body: Step): Wrapper {
  const { source, start, end, cwd, redirects, program, name } = call;
  const prefixes = call.assignments.map(({ value }) => value).filter((value) => value.substitutions.length > 0);
  return {
    kind: 'wrapper',
    source,
    start,
    end,
    cwd,
    redirects,
    program,
    name,
    args: [...prefixes, ...args],
    location,
    body,
  };
}

function createSourceFromWords(words: Word[], scope: Scope): Source {
  const segments = words.flatMap((word, index): WordSegment[] => {
    const separator: WordSegment = { start: word.start - 1, text: ' ', value: ' ', quoting: 'expanded' };
    return index > 0 ? [separator, ...word.segments] : word.segments;
  });
  const source = createNestedSource(words[0]?.source ?? scope.source, segments);
  scope.shared.budget.consumeCharacters(source.text.length);
  return source;
}

function readWithoutRecursion(name: string, scope: Scope, read: () => Step): Step | undefined {
  const { activeNames } = scope.shared;
  if (activeNames.has(name)) return undefined;
  activeNames.add(name);
  const step = read();
  activeNames.delete(name);
  return step;
}

function inlineFunction(call: Call, scope: Scope): Step | undefined {
  const definition = scope.shared.functions.get(call.name?.value ?? '');
  if (!definition) return undefined;
  return readWithoutRecursion(call.program, scope, () => {
    const { parameters } = scope;
    const read = (inner: Scope): Step => {
      inner.parameters = call.args;
      return readStep(definition.body, inner);
    };
    const body = scope.withNestedScope(true, read, definition.source);
    scope.parameters = parameters;
    return { ...createWrapper(call, 'here', call.args, body), program: 'function' };
  });
}

function inlineEval(call: Call, scope: Scope): Step | undefined {
  // The code that `eval "$(ssh-agent)"` runs is not statically known.
  if (call.program !== 'eval' || call.args.every((word) => !word.isKnown && word.segments.length === 1))
    return undefined;
  return createWrapper(
    call,
    'here',
    [],
    scope.withNestedScope(true, readSource, createSourceFromWords(call.args, scope)),
  );
}

/** `let A B` is `((A, B))`. */
function inlineLet(call: Call, scope: Scope): Step | undefined {
  if (call.program !== 'let' || call.args.length === 0) return undefined;
  const { source, start, end } = call;
  const expressions = call.args.map(({ segments }) => segments.map(({ text }) => text).join(''));
  const segment: WordSegment = {
    start,
    text: getSourceText(call),
    value: `((${expressions.join(', ')}))`,
    quoting: 'expanded',
  };
  return { ...scope.withNestedScope(true, readSource, createNestedSource(source, [segment])), source, start, end };
}

/** `bash -c SCRIPT`, `bash <<EOF`, or a script that this command has just written to a file. */
function inlineShell(call: Call, scope: Scope): Step | undefined {
  const isShell = SHELLS.has(call.program);
  if (isShell && hasOption(call, '-n')) return undefined;
  const [first, ...rest] = isShell
    ? getOperands(call)
    : call.name?.value.includes('/')
      ? [call.name, ...call.args]
      : [];
  if (isShell && first && hasOption(call, '-c')) return inlineScript(call, [first], rest.slice(1), scope, 'child');
  if (isShell && (!first || hasOption(call, '-s'))) return inlineStdinScript(call, scope, 'child');
  const file = first?.value.replace(/^\.\//, '') ?? '';
  const script = scope.shared.files.get(file);
  if (!script || !(isShell || /^#!.*\b(ba|z|da)?sh\b/.test(script.value.slice(0, 40)) || file.endsWith('.sh')))
    return undefined;
  return readWithoutRecursion(file, scope, () => inlineScript(call, [script], rest, scope, 'child'));
}

function inlineStdinScript(call: Call, scope: Scope, location: Wrapper['location']): Wrapper | undefined {
  const input = call.redirects.findLast(({ operator }) => operator.startsWith('<<'))?.target ?? scope.pipedInput;
  return input && inlineScript(call, [input], [], scope, location);
}

function inlineScript(
  call: Call,
  script: Word[],
  parameters: Word[],
  scope: Scope,
  location: Wrapper['location'],
): Wrapper {
  const inner = scope.createProgramScope(createSourceFromWords(script, scope));
  inner.parameters = parameters.length > 0 ? parameters : undefined;
  if (location === 'remote') inner.cwd = undefined;
  return createWrapper(call, location, parameters, readSource(inner));
}

function inlineWrapper(call: Call, scope: Scope): Step | undefined {
  const wrapped = unwrapCall(call);
  if (!wrapped) return undefined;
  const { command, isScript, isRemote, deadline, detaches, mayChangeDirectory } = wrapped;
  const location = isRemote ? 'remote' : 'child';
  const inner = scope.createSubshell();
  if (isRemote || mayChangeDirectory) inner.cwd = undefined;
  let step: Wrapper | undefined;
  if (command.length === 0) step = isScript ? inlineStdinScript(call, inner, location) : undefined;
  else if (isScript) step = inlineJoinedScript(call, command, inner, location);
  else step = inlineCommand(call, command, inner, location);
  if (!step) return undefined;
  if (deadline) step.deadline = deadline;
  if (!detaches) return step;
  return registerJob(step, scope.createSubshell());
}

function inlineJoinedScript(
  call: Call,
  command: Word[],
  scope: Scope,
  location: Wrapper['location'],
): Wrapper | undefined {
  const readsInput =
    SHELLS.has(command[0]?.value.split(' ')[0] ?? '') && !command.some(({ value }) => /(^| )-\w*c/.test(value));
  try {
    return (readsInput && inlineStdinScript(call, scope, location)) || inlineScript(call, command, [], scope, location);
  } catch (error) {
    // The remote shell may not be Bash: PowerShell, or a router's CLI.
    if (
      location === 'remote' &&
      error instanceof UnanalyzableCommandError &&
      error.message.startsWith('does not parse')
    )
      return undefined;
    throw error;
  }
}

function inlineCommand(call: Call, command: Word[], scope: Scope, location: Wrapper['location']): Wrapper | undefined {
  const commandWords = new Set(command);
  const wrapperArgs = call.args.filter((word) => !commandWords.has(word));
  for (const word of wrapperArgs) {
    const name = /^(\w+)=/.exec(word.value)?.[1];
    if (!name) continue;
    assignVariable(name, { ...word, value: word.value.slice(name.length + 1) }, scope);
    scope.export(name);
  }
  const inner = createCallFromWords(
    command,
    { pos: command[0]?.start ?? call.start, end: command.at(-1)?.end ?? call.end },
    scope,
  );
  // A shell under `sudo` or `timeout` inherits the wrapper's here-document.
  const input = call.redirects.filter(({ operator }) => operator.startsWith('<<'));
  inner.redirects = input.map((redirect) => ({ ...redirect, target: { ...redirect.target, location: [] } }));
  return createWrapper(
    call,
    location,
    wrapperArgs,
    inner.program === 'test' || inner.program === '[' ? splitTest(inner) : inlineCall(inner, scope),
  );
}
