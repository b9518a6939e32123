// A simplified syntax tree: wrappers, functions and nested scripts are inlined, known variables are substituted, and
// every kind of test is a `test` call combined by `chain` and `not` steps.
import type { Formula } from './formula.js';
import type { SourceRange, WordSegment } from './source.js';

export interface Word extends SourceRange {
  /** Unquoted. An expansion with an unknown value keeps its source text. */
  value: string;
  isKnown: boolean;
  segments: WordSegment[];
  variableNames: string[];
  /** The word as an arithmetic expression, and its value on first execution with the clock at 0. */
  formula: Formula;
  initialValue?: number | undefined;
  /** The `&` jobs whose pid it holds. */
  jobs: Job[];
  /** Its command and process substitutions. */
  substitutions: Step[];
}

export interface Assignment {
  name: string;
  value: Word;
}

export interface Redirect {
  operator: string;
  descriptor: number | undefined;
  /** For a here-document, its body. */
  target: Word;
}

interface StepBase extends SourceRange {
  parent?: Step | undefined;
  /** Set together with `parent`, after the tree is complete. */
  children?: Step[] | undefined;
  redirects: Redirect[];
  /** Relative to the command's initial directory. `undefined` if unknown or remote. */
  cwd: string | undefined;
}

/** A simple command. `program` is a base name, and is empty where there are only assignments. */
export interface Call extends StepBase {
  kind: 'call';
  program: string;
  name?: Word | undefined;
  args: Word[];
  assignments: Assignment[];
  /** Variables that the command itself exports to the program. */
  environment: ReadonlyMap<string, string>;
}

/** Something that runs `body`: `sudo`, `timeout`, `npx`, `bash -c`, `ssh`, a function, `( … )`, `$( … )`. */
export interface Wrapper extends StepBase {
  kind: 'wrapper';
  program: string;
  /** The range of its name. Absent for parentheses and braces. */
  name?: SourceRange | undefined;
  args: Word[];
  body: Step;
  /** `here`: the same shell. `remote`: a host or container with its own files, pids and ports. */
  location: 'here' | 'child' | 'remote';
  deadline?: { ms: number | undefined };
}

/** `body &`, or `setsid -f body`. */
export interface Job extends StepBase {
  kind: 'job';
  body: Step;
}

export interface Sequence extends StepBase {
  kind: 'list' | 'pipeline';
  steps: Step[];
}

/** `operators[n]` joins `steps[n]` and `steps[n + 1]`. */
interface Chain extends StepBase {
  kind: 'chain';
  steps: Step[];
  operators: readonly ('&&' | '||')[];
}

interface Negation extends StepBase {
  kind: 'not';
  body: Step;
}

/** `if` or `case`. The first arm whose test passes is run; an arm without a test always passes. */
export interface Branch extends StepBase {
  kind: 'branch';
  arms: { test?: Step; body: Step }[];
}

/** Repeats while `test` passes. `until` is negated; a `for` over a list has `items` and no `test`. */
export interface Loop extends StepBase {
  kind: 'loop';
  keyword: 'while' | 'for' | 'select';
  test?: Step;
  items: Word[];
  body: Step;
}

export type Step = Call | Wrapper | Job | Sequence | Chain | Negation | Branch | Loop;

export function getWords(step: Step): Word[] {
  const words: Word[] = [];
  if (step.kind === 'call') {
    for (const { value } of step.assignments) words.push(value);
    if (step.name) words.push(step.name);
  }
  if (step.kind === 'call' || step.kind === 'wrapper') for (const word of step.args) words.push(word);
  if (step.kind === 'loop') for (const word of step.items) words.push(word);
  for (const { target } of step.redirects) words.push(target);
  return words;
}

export function getChildren(step: Step): Step[] {
  if (step.children) return step.children;
  const substitutions: Step[] = [];
  for (const word of getWords(step)) for (const substitution of word.substitutions) substitutions.push(substitution);
  switch (step.kind) {
    case 'call':
      return substitutions;
    case 'list':
    case 'pipeline':
    case 'chain':
      return [...substitutions, ...step.steps];
    case 'branch':
      return [...substitutions, ...step.arms.flatMap(({ test, body }) => (test ? [test, body] : [body]))];
    case 'loop':
      return [...substitutions, ...(step.test ? [step.test] : []), step.body];
    default:
      return [...substitutions, step.body];
  }
}

/** `root` and its descendants in pre-order. Skips the descendants of a step for which `shouldEnter` is false. */
export function collectSteps(root: Step, shouldEnter: (step: Step) => boolean = () => true): Step[] {
  const steps: Step[] = [];
  const visit = (step: Step): void => {
    steps.push(step);
    if (shouldEnter(step)) getChildren(step).forEach(visit);
  };
  visit(root);
  return steps;
}

export const collectCalls = (root: Step, shouldEnter?: (step: Step) => boolean): Call[] =>
  collectSteps(root, shouldEnter).filter((step) => step.kind === 'call');

/** `step` itself and its ancestors, innermost first. */
export function getAncestors(step: Step): Step[] {
  const ancestors: Step[] = [];
  for (let next: Step | undefined = step; next; next = next.parent) ancestors.push(next);
  return ancestors;
}

/** Extends `step` over its prefix wrappers, up to one that matches `stopPattern`: `sudo npx vite` for `vite`. */
export function getOutermostWrapper(step: Call | Wrapper, stopPattern?: RegExp): Call | Wrapper {
  const { parent } = step;
  const isPrefixWrapper =
    parent?.kind === 'wrapper' && parent.name && parent.body === step && parent.location !== 'here';
  return isPrefixWrapper && !stopPattern?.test(parent.program) ? getOutermostWrapper(parent, stopPattern) : step;
}

/** True if `step` runs in a separate shell, so its assignments and `exit` do not affect the parent. */
export const isSubshell = (step: Step): boolean =>
  step.kind === 'job' || step.kind === 'pipeline' || (step.kind === 'wrapper' && step.location !== 'here');

export const hasDeadline = (step: Step): boolean => step.kind === 'wrapper' && step.deadline !== undefined;

export const isRemote = (step: Step): boolean =>
  getAncestors(step).some((ancestor) => ancestor.kind === 'wrapper' && ancestor.location === 'remote');
