import { type AndOr, type Case, type ParsedScript, type Pipeline, parse, type SyntaxNode } from 'unbash';
import { MAX_PIPELINE_STAGES, UnanalyzableCommandError } from './limits.js';
import { createCall, getPrintedText, readCall, readRedirects, registerJob } from './read-call.js';
import { readArithmeticTest, readTest } from './read-test.js';
import { createSyntheticWord, readWord } from './read-word.js';
import type { Scope } from './scope.js';
import { type Branch, collectSteps, getWords, type Loop, type Step } from './steps.js';

/** The budget cost, in characters, of analyzing one step for each enclosing loop. */
const LOOP_STEP_COST = 400;

export const readSource = (scope: Scope): Step => readScript(parse(scope.source.text), scope);

export function readScript(script: ParsedScript, scope: Scope): Step {
  const error = script.errors?.[0];
  if (error) throw new UnanalyzableCommandError(`does not parse as Bash: ${error.message.slice(0, 120)}`);
  return readStep(script, scope);
}

export function readStep(node: SyntaxNode, scope: Scope): Step {
  return scope.shared.budget.runStep(() => readNode(node, scope));
}

function readNode(node: SyntaxNode, scope: Scope): Step {
  const base = scope.getStepBase(node);
  switch (node.type) {
    case 'Script':
    case 'CompoundList': {
      const steps = node.commands.map(({ command, background }) =>
        background ? registerJob(readStep(command, scope.createSubshell()), scope) : readStep(command, scope),
      );
      return { kind: 'list', ...base, steps };
    }
    case 'Command':
      return readCall(node, scope);
    case 'AndOr':
      return readChain(node, scope);
    case 'Pipeline':
      return readPipeline(node, scope);
    case 'Redirected': {
      const redirects = readRedirects(node.redirects, scope);
      return {
        kind: 'wrapper',
        ...base,
        redirects,
        program: '{}',
        args: [],
        location: 'here',
        body: readStep(node.command, scope),
      };
    }
    case 'BraceGroup':
      return { ...readStep(node.body, scope), ...base };
    case 'Subshell':
      return {
        kind: 'wrapper',
        ...base,
        program: '()',
        args: [],
        location: 'child',
        body: readStep(node.body, scope.createSubshell()),
      };
    case 'Coproc':
      return registerJob(readStep(node.body, scope.createSubshell()), scope);
    case 'Function':
      scope.shared.functions.set(node.name.value, { body: node.body, source: scope.source });
      return createCall(node, scope, '', []);
    case 'TestCommand':
      return { kind: 'list', ...base, steps: [readTest(node.expression, scope)] };
    case 'ArithmeticCommand':
      return { kind: 'list', ...base, steps: node.expression ? [readArithmeticTest(node.expression, scope)] : [] };
    case 'If': {
      const arms: Branch['arms'] = [node, ...node.elif].map((arm) => ({
        test: readStep(arm.clause, scope),
        body: readConditional(arm.then, scope),
      }));
      return {
        kind: 'branch',
        ...base,
        arms: node.else ? [...arms, { body: readConditional(node.else, scope) }] : arms,
      };
    }
    case 'Case':
      return readCase(node, scope);
    case 'While':
      return readLoop(node, scope, (inner) => {
        const clause = readStep(node.clause, inner);
        const test: Step =
          node.kind === 'until' ? { kind: 'not', ...inner.getStepBase(node.clause), body: clause } : clause;
        return { keyword: 'while', test, items: [], body: readStep(node.body, inner) };
      });
    case 'ArithmeticFor': {
      const items = [
        {
          ...createSyntheticWord(node, scope, undefined, ''),
          substitutions: node.initialize ? [readArithmeticTest(node.initialize, scope)] : [],
        },
      ];
      return readLoop(node, scope, (inner) => {
        const condition = node.test ? readArithmeticTest(node.test, inner) : createCall(node, inner, 'true', []);
        const body = readStep(node.body, inner);
        // The update is part of `test`, because `continue` does not skip it.
        const steps = node.update ? [readArithmeticTest(node.update, inner), condition] : [condition];
        return { keyword: 'while', test: { kind: 'list', ...inner.getStepBase(node), steps }, items, body };
      });
    }
    case 'For':
    case 'Select': {
      const items = node.wordlist?.map((word) => readWord(word, scope)) ?? [
        createSyntheticWord(node.name, scope, undefined),
      ];
      return readLoop(node, scope, (inner) => {
        inner.variables.set(node.name.value, { jobs: items.flatMap((item) => item.jobs) });
        return { keyword: node.type === 'For' ? 'for' : 'select', items, body: readStep(node.body, inner) };
      });
    }
    default:
      throw new UnanalyzableCommandError(`contains unsupported syntax (${node.type})`);
  }
}

const readConditional = (node: SyntaxNode, scope: Scope): Step =>
  scope.withNestedScope(false, (inner) => readStep(node, inner));

function readPipeline(node: Pipeline, scope: Scope): Step {
  if (node.commands.length > MAX_PIPELINE_STAGES)
    throw new UnanalyzableCommandError(`has a pipeline of more than ${MAX_PIPELINE_STAGES} commands`);
  const steps: Step[] = [];
  for (const [index, command] of node.commands.entries()) {
    const inner = node.commands.length > 1 ? scope.createSubshell() : scope;
    const previous = steps.at(-1);
    if (previous) inner.pipedInput = previous.kind === 'call' ? getPrintedText(previous) : undefined;
    const step = readStep(command, inner);
    if (node.operators[index] === '|&')
      step.redirects.push({ operator: '>&', descriptor: 2, target: createSyntheticWord(node, scope, 1, '1') });
    steps.push(step);
  }
  const body: Step = steps.length === 1 ? (steps[0] as Step) : { kind: 'pipeline', ...scope.getStepBase(node), steps };
  const negations = node.prefixes.filter((prefix) => prefix.type === 'Negation');
  return negations.length % 2 ? { kind: 'not', ...scope.getStepBase(node), body } : body;
}

/**
 * Assumes that `cd app && make` succeeds. A command after `||` or a test, as in `[ -d app ] && cd app`, is conditional.
 */
function readChain(node: AndOr, scope: Scope): Step {
  const base = scope.getStepBase(node);
  const steps: Step[] = [];
  const readNext = (inner: Scope): Step => {
    const command = node.commands[steps.length] as SyntaxNode;
    const step = node.operators[steps.length - 1] === '||' ? readConditional(command, inner) : readStep(command, inner);
    steps.push(step);
    return step;
  };
  while (steps.length < node.commands.length) {
    const step = readNext(scope);
    if (step.kind === 'call' && !/^(test|grep|pgrep|which|command|type|ls)$/.test(step.program)) continue;
    scope.withNestedScope(false, (inner) => {
      while (steps.length < node.commands.length) readNext(inner);
    });
  }
  return { kind: 'chain', ...base, steps, operators: node.operators };
}

function readCase(node: Case, scope: Scope): Step {
  const base = scope.getStepBase(node);
  const subject = readWord(node.word, scope);
  const arms = node.items.map((item, index) => {
    const body = readConditional(item.body, scope);
    if (index > 0 && item.pattern.some((pattern) => pattern.text === '*')) return { body };
    const patterns = item.pattern.map((pattern) => readWord(pattern, scope));
    const args = [
      index === 0 ? subject : { ...subject, substitutions: [] },
      createSyntheticWord(item, scope, undefined, '='),
      ...patterns,
    ];
    return { test: createCall(item, scope, 'test', args), body };
  });
  return { kind: 'branch', ...base, arms };
}

function readLoop(
  node: SyntaxNode,
  scope: Scope,
  read: (inner: Scope) => Pick<Loop, 'keyword' | 'test' | 'items' | 'body'>,
): Loop {
  const base = scope.getStepBase(node);
  return scope.withNestedScope(false, (inner) => {
    const loop: Loop = { kind: 'loop', ...base, ...read(inner) };
    // The loop was read for its first iteration. Values that it assigns are unknown in later iterations.
    const steps = collectSteps(loop).slice(1);
    scope.shared.budget.consumeCharacters(steps.length * LOOP_STEP_COST);
    for (const step of steps) {
      if (inner.cwd !== base.cwd) step.cwd = undefined;
      for (const word of getWords(step))
        if (word.variableNames.some((name) => inner.variables.has(name))) word.isKnown = false;
    }
    return loop;
  });
}
