import { getOperands, getOptionValues, hasOption } from './programs/options.js';
import { isReadOnlyCall } from './programs/read-only-programs.js';
import { resolveWordPath } from './syntax/paths.js';
import { type Call, isRemote, type Step, type Word } from './syntax/steps.js';

const OUTPUT_OPTION =
  /^(-o|--(out|output|outfile|out-file|output-file|outputFile|log|logfile|log-file|pidfile|pid-file|junitxml|report))(=|$)/;

/** The paths that `steps` write, where the syntax names them. */
export const getWrittenPaths = (steps: Step[]): string[] => resolvePaths(steps, getOutputFileWords);

export const writesFiles = (step: Step): boolean =>
  getOutputFileWords(step).some(({ value }) => !/^(\/dev\/|-$)/.test(value));

export const getReadPaths = (steps: Step[]): string[] => resolvePaths(steps, getInputFileWords);

export function getInputFileWords(step: Step): Word[] {
  const redirectTargets = step.redirects.filter(({ operator }) => operator === '<').map(({ target }) => target);
  return step.kind === 'call' ? [...redirectTargets, ...getFileOperands(step)] : redirectTargets;
}

function resolvePaths(steps: Step[], getFileWords: (step: Step) => Word[]): string[] {
  const paths = steps.flatMap((step) =>
    getFileWords(step).flatMap((word) => (isRemote(step) ? [] : (resolveWordPath(word, step.cwd) ?? []))),
  );
  return [...new Set(paths)].filter((path) => !path.startsWith('/dev/'));
}

function getFileOperands(call: Call): Word[] {
  const operands = getOperands(call);
  if (call.program === 'test')
    return call.args.length === 2 && /^-[efsdrwxSpLh]$/.test(call.args[0]?.value ?? '') ? call.args.slice(1) : [];
  if (/^(cat|tail|head|wc|ls|stat|du|tac|nl|cut|sort|inotifywait)$/.test(call.program)) return operands;
  if (/^([efz]?grep|rg|sed|awk|gawk|jq|yq)$/.test(call.program))
    return hasOption(call, '-e --regexp') && call.program !== 'jq' ? operands : operands.slice(1);
  return [];
}

function getOutputFileWords(step: Step): Word[] {
  const redirectTargets = step.redirects
    .filter(({ operator, target }) => operator.includes('>') && !(operator === '>&' && /^(\d+|-)$/.test(target.value)))
    .map(({ target }) => target);
  if (step.kind !== 'call') return redirectTargets;
  if (/^(tee|touch|mkdir|mkfifo)$/.test(step.program)) return [...redirectTargets, ...getOperands(step)];
  if (/^(cp|mv|ln|install|rsync)$/.test(step.program)) return [...redirectTargets, ...getOperands(step).slice(-1)];
  if (step.program === 'curl' || step.program === 'wget')
    return [...redirectTargets, ...getOptionValues(step, '-o --output -O --output-document')];
  if (isReadOnlyCall(step)) return redirectTargets;
  const outputs = step.args.flatMap((word, index) => {
    const option =
      OUTPUT_OPTION.exec(word.value)?.[0] ?? (step.program === 'dd' ? /^of=/.exec(word.value)?.[0] : undefined);
    if (!option) return [];
    return option.endsWith('=') ? { ...word, value: word.value.slice(option.length) } : (step.args[index + 1] ?? []);
  });
  return [...redirectTargets, ...outputs];
}
