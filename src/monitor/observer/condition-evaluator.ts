import { readFileSync, statSync } from 'node:fs';
import type { Condition } from '../../analysis/shell/loop-condition.js';
import { getFileState } from './probes.js';

const MAX_FILE_BYTES = 8 * 2 ** 20;

type FileCondition = Extract<Condition, { path: string }>;

export interface ConditionContext {
  resolvePath(path: string): string | undefined;
  /** Whether a process search is certain to find a match. */
  isMatchCertain(source: string, ignoreCase: boolean): boolean;
}

/** Evaluates a loop's test by reading files. It runs nothing. A result of `undefined` means that it is not known. */
export class ConditionEvaluator {
  readonly #cache = new Map<Condition, { state: string; result: boolean | undefined }>();

  evaluate(condition: Condition, context: ConditionContext): boolean | undefined {
    switch (condition.kind) {
      case 'unknown':
        return undefined;
      case 'not': {
        const result = this.evaluate(condition.operand, context);
        return result === undefined ? undefined : !result;
      }
      case '&&':
      case '||': {
        const decisive = condition.kind === '||';
        const results = [condition.left, condition.right].map((operand) => this.evaluate(operand, context));
        if (results.includes(decisive)) return decisive;
        return results.includes(undefined) ? undefined : !decisive;
      }
      case 'process-matches':
        return context.isMatchCertain(condition.source, condition.ignoreCase) || undefined;
      default: {
        const path = context.resolvePath(condition.path);
        if (path === undefined) return undefined;
        const state = getFileState(path);
        if (this.#cache.get(condition)?.state !== state)
          this.#cache.set(condition, { state, result: testFile(condition, path) });
        return this.#cache.get(condition)?.result;
      }
    }
  }
}

function testFile(condition: FileCondition, path: string): boolean | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (condition.kind === 'file-test') {
      if (!stats) return false;
      return { '-e': true, '-f': stats.isFile(), '-d': stats.isDirectory(), '-s': stats.size > 0 }[condition.operator];
    }
    // Reading a FIFO would block, and take the waiter's data.
    if (stats && (!stats.isFile() || stats.size > MAX_FILE_BYTES)) return undefined;
    const text = stats ? readFileSync(path, 'utf8') : '';
    if (condition.kind === 'file-equals')
      return text.startsWith(condition.text) && !/[^\n]/.test(text.slice(condition.text.length));
    // With the `m` flag a carriage return would end a line, which it does not for grep.
    return new RegExp(condition.source, condition.ignoreCase ? 'im' : 'm').test(text.replaceAll('\r', '\0'));
  } catch {
    return undefined;
  }
}
