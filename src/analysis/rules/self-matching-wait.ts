import { getBlocker } from '../shell/lifetime.js';
import { type ProcessSearch, parseProcessSearch } from '../shell/process-search.js';
import { hasOption } from '../shell/programs/options.js';
import { isSleepCall } from '../shell/programs/sleep.js';
import { createReplaceEdit, type Edit, getSourceText } from '../shell/syntax/source.js';
import { type Call, collectCalls, getAncestors, type Step, type Word } from '../shell/syntax/steps.js';
import { getLoopProbes } from '../shell/wait-targets.js';
import type { RuleViolation, ShellRule } from './shell-rule.js';

export const selfMatchingWaitRule: ShellRule = {
  id: 'self-matching-wait',
  severity: 'error',
  check: ({ command, steps, shell }) =>
    [...new Set(steps.flatMap(getWaitProbes))].flatMap((call): RuleViolation[] => {
      const search = parseProcessSearch(call);
      if (!search || !matchesOwnCommandLine(search, command)) return [];
      if (shell?.isHiddenFromPgrep && call.program === 'pgrep' && !isInNestedShell(call)) return [];
      return [
        {
          range: call.parent?.kind === 'pipeline' ? call.parent : call,
          message:
            'The pattern is part of the command line of the shell that waits, so the search finds a process whether or not the real one runs.',
          fix: 'Wait on the pid, with `wait "$pid"` or `kill -0 "$pid"`. Or write the pattern so that it does not match itself, as in `[m]ake`, and keep the plain name out of the rest of the command.',
          edits: createBracketEdits(search.pattern),
        },
      ];
    }),
};

const isInNestedShell = (call: Call): boolean =>
  getAncestors(call).some((around) => around.kind === 'wrapper' && around.name && around.location !== 'here');

/** The calls that `step` waits on. Empty if it is not a wait. */
function getWaitProbes(step: Step): Call[] {
  if (step.kind === 'loop') return getBlocker(step) || collectCalls(step).some(isSleepCall) ? getLoopProbes(step) : [];
  const waitsForPid = step.kind === 'call' && /^(wait|pidwait|tail)$/.test(step.program);
  return waitsForPid && (step.program !== 'tail' || hasOption(step, '--pid')) ? collectCalls(step) : [];
}

/** Agents run `bash -c COMMAND`, so the whole of `command` appears in a process's command line. */
function matchesOwnCommandLine(
  { call, pattern, source, ignoreCase, exclusions, isFiltered }: ProcessSearch,
  command: string,
): boolean {
  if (isFiltered || exclusions.some(({ value }) => value.includes('$') || /grep|bash|^sh$/.test(value))) return false;
  // The expanded value of any variable appears in the command line of `grep`.
  if (source === undefined) return call.program === 'ps' && !pattern.value.includes('[');
  return matchesPattern(source, ignoreCase, `bash -c ${getSourceText(pattern)} ${command.slice(0, 4096)} `);
}

/** `source` is untrusted, so it is matched in parts that cannot backtrack catastrophically. */
function matchesPattern(source: string, ignoreCase: boolean, text: string): boolean {
  if (source.length > 200 || /\)[*+{]/.test(source) || source.split('(').length > 4) return false;
  return (source.includes('(') ? [source] : source.split(/(?<!\\)\|/)).some((alternative) => {
    let rest = text;
    for (const part of alternative.split(/(?<!\\)\.[*+]/)) {
      const match = part.split(/[*+?{]/).length <= 2 ? tryMatch(part, ignoreCase, rest) : null;
      if (!match) return false;
      rest = rest.slice(match.index + match[0].length);
    }
    return true;
  });
}

function tryMatch(source: string, ignoreCase: boolean, text: string): RegExpExecArray | null {
  try {
    return new RegExp(source, ignoreCase ? 'is' : 's').exec(text);
  } catch {
    return null;
  }
}

function createBracketEdits(pattern: Word): Edit[] | undefined {
  if (!pattern.isKnown || pattern.variableNames.length > 0 || /['(]/.test(pattern.value)) return undefined;
  const value = pattern.value.replace(/(^|\|)([^\w|\\[]*)(\w)/g, '$1$2[$3]');
  return [createReplaceEdit(pattern, `'${value}'`)];
}
