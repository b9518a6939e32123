import { type Call, collectCalls, getAncestors, type Job, type Step } from '../syntax/steps.js';
import { CallPatternTable } from './call-pattern.js';
import { getProgramFamily, hasOption } from './options.js';

/** Programs that run the target program as a child process, which may survive when they are killed. */
const LAUNCHERS = new CallPatternTable([
  { programs: 'npm pnpm yarn', unless: /^(install|ci|i|add)\b/ },
  {
    programs:
      'npx pnpx bunx uvx mvn mvnw gradle gradlew sbt lein mill make gmake just task turbo lerna nx concurrently npm-run-all run-p flock xvfb-run',
  },
  { programs: 'cargo go dotnet swift stack cabal dart bazel', verbs: 'run watch' },
  { programs: 'uv poetry pipenv pdm hatch rye pipx pixi conda mamba micromamba composer', verbs: 'run' },
  { programs: 'bun', verbs: 'run dev start x', unless: /\.[cm]?[jt]sx?\b/ },
  { programs: 'deno', verbs: 'task' },
]);

/** The launcher that `job` runs, and the innermost call that it wraps. */
export function findLauncher(job: Job): { program: string; call: Call } | undefined {
  for (const call of collectCalls(job.body, (step) => step.kind !== 'job' && step.kind !== 'call').reverse()) {
    const ancestors = getAncestors(call);
    const launcher = ancestors.slice(0, ancestors.indexOf(job)).findLast(isLauncher);
    if (launcher && 'program' in launcher) return { program: getProgramFamily(launcher.program), call };
  }
  return undefined;
}

const isLauncher = (step: Step): boolean =>
  step.kind === 'call'
    ? LAUNCHERS.find(step) !== undefined
    : step.kind === 'wrapper' &&
      LAUNCHERS.hasProgram(step.program) &&
      !(step.program === 'flock' && hasOption(step, '-F --no-fork'));
