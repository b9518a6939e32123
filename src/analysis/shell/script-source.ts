// Rewrites the text of a running script so that the analysis of a command applies to it.
import { getBlocker } from './lifetime.js';
import { parseCommand } from './parse-command.js';
import { applyEdits, createReplaceEdit, quoteShellWord } from './syntax/source.js';
import { type Call, collectCalls, collectSteps, type Step } from './syntax/steps.js';
import { ENVIRONMENT_FILE } from './wait-layout.js';

const isSourceCall = ({ program }: Call): boolean => program === 'source' || program === '.';

/** Wraps `text` in a function call, so that `$1` and the other positional parameters have the values of `args`. */
export const bindArguments = (text: string, args: readonly string[]): string =>
  `run_script() {\n:\n${text}\n}\nrun_script ${args.map(quoteShellWord).join(' ')}`;

/** Replaces each `source FILE` with the text that `readFile` returns for it, if any. */
export function inlineSourcedFiles(text: string, readFile: (path: string) => string | undefined): string {
  const parsed = /(?:\bsource|(?:^|[\s;&|(])\.)\s/.test(text) ? parseCommand(text) : undefined;
  if (parsed?.kind !== 'parsed') return text;
  const edits = collectCalls(parsed.root).flatMap((call) => {
    const [file, ...args] = call.args;
    if (!isSourceCall(call) || !file?.isKnown || args.length > 0 || ENVIRONMENT_FILE.test(file.value)) return [];
    const content = readFile(file.value);
    return content === undefined ? [] : createReplaceEdit(call, `{ :\n${content}\n}`);
  });
  return applyEdits(text, edits) ?? text;
}

/**
 * `text` ends with the line that the shell is executing. Removes the earlier statements that sleep or block, as no live
 * process can belong to them, and marks their variables as unknown. Statements that start a `&` job stay.
 */
export function removeFinishedWaits(text: string): string {
  const parsed = parseCommand(text);
  if (parsed.kind !== 'parsed' || parsed.root.kind !== 'list') return text;
  const statements = parsed.root.steps;
  const currentIndex = statements.findLastIndex((statement, index) =>
    /(?<!\\)\n/.test(text.slice(statements[index - 1]?.end ?? Infinity, statement.start)),
  );
  const isWait = (step: Step): boolean => (step.kind === 'call' && step.program === 'sleep') || !!getBlocker(step);
  const edits = statements.slice(0, Math.max(0, currentIndex)).flatMap((statement) => {
    const steps = collectSteps(statement);
    if (!steps.some(isWait) || steps.some(({ kind }) => kind === 'job')) return [];
    const names = collectCalls(statement).flatMap(({ assignments }) => assignments.map(({ name }) => name));
    // The placeholder program stands for whatever work the statement did.
    return createReplaceEdit(
      statement,
      `finished_statement; unset ${[...new Set(names)].map(quoteShellWord).join(' ')}`,
    );
  });
  return applyEdits(text, edits) ?? text;
}
