import { getBaseName } from '../syntax/paths.js';
import { createPrependEdit, type Edit } from '../syntax/source.js';
import { type Call, getOutermostWrapper, type Word } from '../syntax/steps.js';
import { getOperands, getOptionValues, getProgramFamily, hasOption } from './options.js';
import { parseSleepDurationMs } from './sleep.js';

export const SHELLS: ReadonlySet<string> = new Set(['bash', 'sh', 'zsh', 'dash', 'ksh', 'ash']);

export interface WrappedCommand {
  command: Word[];
  /** If true, the words of `command` are joined and passed to a shell. */
  isScript?: boolean;
  isRemote?: boolean;
  mayChangeDirectory?: boolean;
  detaches?: boolean;
  deadline?: { ms: number | undefined } | undefined;
}

/** Programs that run their remaining arguments as a command, mapped to the number of operands before it. */
const PREFIX_PROGRAMS = new Map<string, number>([
  ...'sudo doas env nohup setsid exec command builtin nice ionice stdbuf unbuffer time caffeinate chronic xvfb-run strace ltrace valgrind sshpass xargs npx bunx pnpx uvx cross-env dotenv env-cmd tini dumb-init busybox'
    .split(' ')
    .map((name) => [name, 0] as const),
  ...'timeout gtimeout flock taskset chrt gosu su-exec'.split(' ').map((name) => [name, 1] as const),
]);

/** Programs that run a command after one of the listed subcommands. */
const RUNNERS = new Map<string, string[]>([
  ...'uv poetry pipenv pdm hatch rye pipx pixi conda mamba micromamba doppler op'
    .split(' ')
    .map((name): [string, string[]] => [name, ['run']]),
  ...'npm pnpm yarn bun bundle composer mise asdf rbenv pyenv'
    .split(' ')
    .map((name): [string, string[]] => [name, ['exec', 'dlx', 'x']]),
]);

/** Binaries that `yarn`, `pnpm` and `bun` run without a subcommand. */
const PACKAGE_BINARIES =
  /^(vite|next|nuxt|nuxi|astro|tsc|tsx|jest|vitest|webpack|nodemon|ng|nx|turbo|playwright|cypress|prisma|wrangler|expo|rollup|parcel|mocha)$/;

const createOptionUnwrapper =
  (options: string, overrides: Partial<WrappedCommand>) =>
  (call: Call): WrappedCommand => ({
    command: getOptionValues(call, options).slice(0, 1),
    isScript: true,
    ...overrides,
  });

const CUSTOM_UNWRAPPERS = new Map<string, (call: Call) => WrappedCommand | undefined>([
  ['python', unwrapModule],
  ['pypy', unwrapModule],
  ['node', unwrapPackageBinary],
  ['find', unwrapFind],
  ['su', createOptionUnwrapper('-c --command', { mayChangeDirectory: true })],
  ['runuser', createOptionUnwrapper('-c --command', { mayChangeDirectory: true })],
  ['script', createOptionUnwrapper('-c --command', {})],
  ['vagrant', createOptionUnwrapper('-c', { isRemote: true })],
  ['ssh', unwrapSsh],
  ['gcloud', unwrapCloudSsh],
  ['docker', unwrapContainer],
  ['podman', unwrapContainer],
  ['docker-compose', unwrapContainer],
  ['kubectl', unwrapPod],
  ['oc', unwrapPod],
]);

export const isWrapperProgram = (program: string): boolean =>
  PREFIX_PROGRAMS.has(program) || RUNNERS.has(program) || CUSTOM_UNWRAPPERS.has(program);

/** True if `program` can only run a suffix of its arguments as a command and wait for it. */
export const isSimpleWrapper = (program: string): boolean =>
  CUSTOM_UNWRAPPERS.has(program) ? /^(python|pypy|node|find)$/.test(program) : !/^(flock|setsid|sudo)$/.test(program);

/** The command that `call` runs, or `undefined` if `call` is not a wrapper. */
export function unwrapCall(call: Call): WrappedCommand | undefined {
  const program = getProgramFamily(call.program);
  const operandCount = PREFIX_PROGRAMS.get(program);
  if (operandCount !== undefined) return unwrapPrefix(call, operandCount);
  const verbs = RUNNERS.get(program);
  return verbs ? unwrapRunner(call, verbs) : CUSTOM_UNWRAPPERS.get(program)?.(call);
}

/** Inserts the wrapper `text` before `call`, after its assignments and any wrappers that must come first. */
export function prependProgram(call: Call, text: string): Edit {
  const outer = getOutermostWrapper(call, /^(exec|command|builtin|setsid|nohup|sudo|env)$/);
  return createPrependEdit(outer.name ?? outer, `${text} `);
}

const getArgsFrom = (call: Call, first: Word | undefined): Word[] =>
  first ? call.args.slice(call.args.indexOf(first)) : [];

const getWrapperInvocation = ({ program, args }: Call, command: Word[]): Pick<Call, 'program' | 'args'> => ({
  program,
  args: args.slice(0, args.length - command.length),
});

function unwrapPrefix(call: Call, operandCount: number): WrappedCommand | undefined {
  const operands = getOperands(call);
  const command = getArgsFrom(
    call,
    operands.slice(operandCount).find(({ value }) => !/^\w+=/.test(value)),
  );
  const wrapperInvocation = getWrapperInvocation(call, command);
  const { program } = call;
  if (program === 'command' && hasOption(wrapperInvocation, '-v -V')) return undefined;
  if (program === 'flock' && hasOption(wrapperInvocation, '-c'))
    return { command: getOptionValues(wrapperInvocation, '-c'), isScript: true };
  if (program.endsWith('timeout')) {
    const ms = operands[0] && parseSleepDurationMs(operands[0]);
    // `timeout 0` disables the timeout.
    return { command, deadline: ms === 0 ? undefined : { ms } };
  }
  return {
    command,
    detaches:
      (program === 'setsid' &&
        hasOption(wrapperInvocation, '-f --fork') &&
        !hasOption(wrapperInvocation, '-w --wait')) ||
      (program === 'sudo' && hasOption(wrapperInvocation, '-b')),
    mayChangeDirectory: /^(env|sudo)$/.test(program) && hasOption(wrapperInvocation, '-C --chdir -D -i'),
  };
}

function unwrapContainer(call: Call): WrappedCommand | undefined {
  const operands = getOperands(call);
  const verbIndex = operands.slice(0, 4).findIndex(({ value }) => value === 'exec' || value === 'run');
  const command = verbIndex < 0 ? [] : getArgsFrom(call, operands[verbIndex + 2]);
  const wrapperInvocation = getWrapperInvocation(call, command);
  if (command.length === 0 || hasOption(wrapperInvocation, '-d --detach')) return undefined;
  const [entryPoint] = getOptionValues(wrapperInvocation, '--entrypoint');
  if (entryPoint) {
    const isScript =
      SHELLS.has(getBaseName(entryPoint.value)) && /^-\w*c$/.test(wrapperInvocation.args.at(-1)?.value ?? '');
    return isScript ? { command: command.slice(0, 1), isScript, isRemote: true } : undefined;
  }
  // Options directly after the image belong to its entry point, so the words after them are not a command.
  return call.args.at(-command.length - 1) === operands[verbIndex + 1] ? { command, isRemote: true } : undefined;
}

function unwrapRunner(call: Call, verbs: string[]): WrappedCommand | undefined {
  const [verb, next] = getOperands(call);
  if (verb && verbs.includes(verb.value)) return { command: getArgsFrom(call, next), mayChangeDirectory: true };
  const isBinary = /^(yarn|pnpm|bun)$/.test(call.program) && PACKAGE_BINARIES.test(verb?.value ?? '');
  return isBinary ? { command: getArgsFrom(call, verb) } : undefined;
}

function unwrapModule({ args }: Call): WrappedCommand | undefined {
  const index = args.findIndex(({ value }) => value === '-m' || !value.startsWith('-'));
  return args[index]?.value === '-m' ? { command: args.slice(index + 1) } : undefined;
}

function unwrapPackageBinary(call: Call): WrappedCommand | undefined {
  const [script] = getOperands(call);
  return /node_modules\/(.*\/)?\.?bin\//.test(script?.value.slice(0, 200) ?? '')
    ? { command: getArgsFrom(call, script) }
    : undefined;
}

function unwrapFind({ args }: Call): WrappedCommand | undefined {
  const start = args.findIndex(({ value }) => value === '-exec') + 1;
  const end = args.findIndex(({ value }, index) => index > start && /^[;+]$/.test(value));
  return start > 0 && end > 0 && SHELLS.has(args[start]?.value ?? '') ? { command: args.slice(start, end) } : undefined;
}

function unwrapSsh(call: Call): WrappedCommand {
  const command = getArgsFrom(call, getOperands(call)[1]);
  return { command, isScript: true, isRemote: true, detaches: hasOption(getWrapperInvocation(call, command), '-f') };
}

function unwrapCloudSsh(call: Call): WrappedCommand | undefined {
  const command = getOptionValues(call, '--command').slice(0, 1);
  return command.length > 0 && call.args.some(({ value }) => value === 'ssh')
    ? { command, isScript: true, isRemote: true }
    : undefined;
}

function unwrapPod(call: Call): WrappedCommand | undefined {
  const index = call.args.findIndex(({ value }) => value === '--');
  return index > 0 && getOperands(call)[0]?.value === 'exec'
    ? { command: call.args.slice(index + 1), isRemote: true }
    : undefined;
}
