import type { Assignment as AssignmentNode, Command, Redirection } from 'unbash';
import { getOperands, hasOption } from '../programs/options.js';
import { createOffsetFormula, getLengthFormula } from './formula.js';
import { getBaseName, resolveWordPath } from './paths.js';
import { inlineCall, readTrap } from './read-nested.js';
import { splitTest } from './read-test.js';
import { createSyntheticWord, readWord, readWords } from './read-word.js';
import type { Scope } from './scope.js';
import type { Assignment, Call, Job, Redirect, Step, Word } from './steps.js';

const DECLARATIONS = new Set(['export', 'local', 'declare', 'typeset', 'readonly']);

/** Reads a simple command and applies its effects to `scope`. */
export function readCall(node: Command, scope: Scope): Step {
  const redirects = readRedirects(node.redirects, scope);
  const words: Word[] = node.name ? readWords(node.name, scope) : [];
  const declarations: Assignment[] = [];
  for (const arg of node.args) {
    if (arg.type === 'Assignment') declarations.push(readAssignment(arg, scope));
    else for (const word of readWords(arg, scope)) words.push(word);
  }
  const prefixes = node.prefix.filter((prefix) => prefix.type === 'Assignment');
  // `A=1 program` sets A for that program alone.
  const inner = node.name && prefixes.length > 0 ? scope.createSubshell() : scope;
  const assignments = prefixes.map((prefix) => readAssignment(prefix, inner));
  if (inner !== scope) for (const { name } of assignments) inner.export(name);
  const call = createCallFromWords(words, node, inner);
  call.redirects = redirects;
  call.assignments = assignments.concat(declarations);
  if (call.program === '[' || call.program === 'test') return splitTest(call);
  applyShellEffects(call, scope);
  return inlineCall(call, inner);
}

export function createCallFromWords([name, ...args]: Word[], node: { pos: number; end: number }, scope: Scope): Call {
  const call = createCall(node, scope, name ? getBaseName(name.value) : '', args);
  call.name = name;
  return call;
}

/** Initializes every field, so that V8 sees a single object shape for calls. */
export function createCall(
  { pos, end }: { pos: number; end: number },
  scope: Scope,
  program: string,
  args: Word[],
): Call {
  const { source, cwd, environment } = scope;
  return {
    kind: 'call',
    source,
    start: pos,
    end,
    cwd,
    redirects: [],
    program,
    name: undefined,
    args,
    assignments: [],
    environment,
    parent: undefined,
    children: undefined,
  };
}

export function assignVariable(name: string, value: Word, scope: Scope): Assignment {
  scope.variables.set(name, {
    value: value.isKnown ? value.value : undefined,
    initialValue: value.initialValue,
    jobs: value.jobs,
  });
  return { name, value };
}

export function registerJob(body: Step, scope: Scope): Job {
  const job: Job = { kind: 'job', ...scope.getStepBase({ pos: body.start, end: body.end }), body };
  scope.jobs = [...scope.jobs, job];
  scope.variables.set('!', { jobs: [job] });
  return job;
}

export function readRedirects(nodes: readonly Redirection[], scope: Scope): Redirect[] {
  return nodes.flatMap((node) => {
    const descriptor = node.descriptor && (node.descriptor.type === 'FileDescriptor' ? node.descriptor.value : 10);
    const target =
      node.type === 'HereDoc'
        ? readWord(node.body, scope, node.delimiter?.quoted ? 'verbatim' : 'heredoc')
        : node.target && readWord(node.target, scope);
    return target ? [{ operator: node.operator, descriptor, target }] : [];
  });
}

function readAssignment(node: AssignmentNode, scope: Scope): Assignment {
  const { name, value } = node;
  const lengthFormula = getLengthFormula(name, scope.source.text.slice(value.pos, value.end));
  if (value.type === 'Word' && !node.append && !node.index) {
    const word = readWord(value, scope);
    return assignVariable(
      name,
      lengthFormula ? { ...word, formula: lengthFormula, initialValue: undefined } : word,
      scope,
    );
  }
  const parts = (value.type === 'Word' ? [value] : value.elements).map((part) => readWord(part, scope));
  const formula = node.append ? { operator: '+', left: name, right: parts[0]?.formula } : lengthFormula;
  const jobs = [...(node.append ? (scope.get(name)?.jobs ?? []) : []), ...parts.flatMap((part) => part.jobs)];
  scope.shared.budget.consumeCharacters(jobs.length);
  const variableNames = parts.flatMap((part) => part.variableNames);
  return assignVariable(
    name,
    {
      ...createSyntheticWord(value, scope, formula),
      jobs,
      variableNames,
      substitutions: parts.flatMap((part) => part.substitutions),
    },
    scope,
  );
}

function applyShellEffects(call: Call, scope: Scope): void {
  const { program, args } = call;
  const range = { pos: call.start, end: call.end };
  const setUnknown = (name: string): void =>
    void call.assignments.push(assignVariable(name, createSyntheticWord(range, scope, undefined), scope));
  if (program === 'cd' || program === 'pushd' || program === 'popd') {
    const [directory] = getOperands(call);
    scope.cwd = directory ? resolveWordPath(directory, scope.cwd) : program === 'cd' ? '~' : undefined;
  } else if (DECLARATIONS.has(program)) {
    const variableNames = [...call.assignments.map(({ name }) => name), ...getOperands(call).map(({ value }) => value)];
    if (program === 'export' || hasOption(call, '-x')) for (const name of variableNames) scope.export(name);
  } else if (program === 'unset' && args[0]?.value.includes('[')) {
    const name = args[0].value.split('[')[0] as string;
    call.assignments.push(
      assignVariable(name, createSyntheticWord(range, scope, createOffsetFormula(name, '-')), scope),
    );
  } else if (['read', 'mapfile', 'readarray', 'getopts', 'unset'].includes(program)) {
    for (const { value } of getOperands(call)) setUnknown(value);
  } else if (program === 'printf' && args[0]?.value === '-v') {
    setUnknown(args[1]?.value ?? '');
  } else if (program === 'shift' || (program === 'set' && args[0]?.value === '--')) {
    const count = program === 'shift' ? (args[0]?.initialValue ?? 1) : Infinity;
    scope.parameters = count === Infinity ? undefined : scope.parameters?.slice(count);
    call.assignments.push(
      assignVariable('#', createSyntheticWord(range, scope, { operator: '-', left: '#', right: 1 }), scope),
    );
  } else if (program === 'source' || program === '.' || (program === 'eval' && args.some((word) => !word.isKnown))) {
    scope.invalidateValues();
    if (program !== 'eval' && !/(activate|env|rc|profile|nvm\.sh|conda\.sh)$/.test(args[0]?.value ?? ''))
      scope.cwd = undefined;
  } else if (program === 'trap') {
    readTrap(call, scope);
  } else if (program === 'kill' || program === 'wait') {
    for (const word of args) {
      const job = /^%[%+\d]?$/.test(word.value) && scope.jobs.at((Number(word.value.slice(1)) || 0) - 1);
      if (job) word.jobs.push(job);
    }
  } else {
    const file = call.redirects.find(({ operator, descriptor }) => operator === '>' && descriptor !== 2)?.target.value;
    const content = file ? getPrintedText(call) : undefined;
    if (file && content) scope.shared.files.set(file.replace(/^\.\//, ''), content);
  }
}

/** The text that `echo TEXT` or `cat <<EOF` prints. */
export function getPrintedText({ program, args, redirects }: Call): Word | undefined {
  if (program === 'echo') return args.length === 1 ? args[0] : undefined;
  return program === 'cat' ? redirects.find(({ operator }) => operator.startsWith('<<'))?.target : undefined;
}
