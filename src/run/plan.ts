import { resolve } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { isatty } from 'node:tty';
import type { Invocation, ResumeContext } from '../agents/agent.js';
import { AGENTS } from '../agents/index.js';
import { reduceLauncherTimeouts } from '../agents/launcher-timeout.js';
import type { Session } from '../analysis/session/state.js';
import { getLastTurn } from '../analysis/session/turns.js';
import { getChargedCost } from '../analysis/session/usage.js';
import type { Mode } from '../core/actions.js';
import { detectLaunch, findAgentIndex, type Launch, parseScriptInvocation } from '../monitor/launch.js';
import type { SuperviseOptions } from './options.js';
import { PromptInput } from './prompt-input.js';

/** How to start one attempt. */
export interface AttemptPlan {
  argv: string[];
  launch: Launch | undefined;
  cwd: string;
  env: NodeJS.ProcessEnv;
  stdin: 'inherit' | 'ignore' | Readable;
  /**
   * `terminal`: the agent writes directly to this process's stdout. An array collects the output instead of writing it.
   */
  stdout: Writable | Buffer[] | 'terminal';
  /** A user or a host starts the turns. */
  hasExternalInput: boolean;
}

/** Derives the first attempt and each restart from the user's command line. */
export class AttemptPlanner {
  readonly #firstPlan: AttemptPlan;
  readonly #stdout: Writable;
  readonly #mayRestart: boolean;
  readonly #startedAt = performance.now();
  readonly #prompt: PromptInput | undefined;
  /** The output of each attempt, if stdout must remain one JSON document. */
  readonly #documents: Buffer[][] | undefined;

  constructor(options: SuperviseOptions, mode: Mode) {
    const { stdin = 'inherit', stdout = process.stdout, env = process.env } = options;
    const argv = [...options.command];
    const launch = detectLaunch(argv);
    const invocation = launch?.invocation ?? findNestedInvocation(argv);
    const onTerminal = stdin === 'inherit' && isatty(0);
    const hasExternalInput =
      invocation?.hasExternalInput === true || (invocation?.headless === false && onTerminal && isatty(1));
    const keepsTerminal = stdout === process.stdout && isatty(1) && invocation?.output !== 'events';
    this.#stdout = stdout;
    this.#mayRestart = mode === 'restart' && !hasExternalInput;
    this.#documents = this.#mayRestart && invocation?.output === 'document' ? [] : undefined;
    if (this.#mayRestart && invocation && stdin !== 'ignore' && !onTerminal) {
      this.#prompt = new PromptInput(stdin === 'inherit' ? process.stdin : stdin);
    }
    const cwd = resolve(options.cwd ?? '.');
    this.#firstPlan = {
      argv,
      launch,
      cwd,
      env,
      hasExternalInput,
      stdin: this.#prompt?.stream ?? stdin,
      stdout: keepsTerminal ? 'terminal' : stdout,
    };
  }

  planFirstAttempt(): AttemptPlan {
    return this.#withBufferedStdout(this.#firstPlan);
  }

  /** Why another attempt would not be the user's run, continued. `undefined` if it would. */
  findObstacle(session: Session): string | undefined {
    if (!this.#mayRestart) return 'a person or a host supplies its turns';
    const invocation = this.#getInvocation(session);
    if (!invocation) return "the command does not pass its arguments to the agent's CLI on this machine";
    if (this.#reduceTimeouts(this.#firstPlan.argv).isExpired)
      return "the duration of the command's own `timeout` is used up";
    if (this.#hasSavedPrompt(session)) return invocation.findResumeObstacle?.(this.#createContext(session));
    return this.#prompt && !this.#prompt.replay() ? 'its prompt on stdin was too large to keep' : undefined;
  }

  /** Resumes the session with `message`, or repeats the first command if no session was started. */
  planNextAttempt(session: Session, message: string): AttemptPlan & { resumes: boolean } {
    const resumeArgv = this.#hasSavedPrompt(session)
      ? this.#getInvocation(session)?.buildResumeArgv(session.id as string, message, this.#createContext(session))
      : undefined;
    const { argv } = this.#reduceTimeouts(resumeArgv ?? this.#firstPlan.argv);
    const stdin = (resumeArgv ? undefined : this.#prompt?.replay()) ?? 'ignore';
    return {
      ...this.#withBufferedStdout({ ...this.#firstPlan, argv, launch: detectLaunch(argv), stdin }),
      resumes: resumeArgv !== undefined,
    };
  }

  /** Releases stdin and writes the last buffered document. */
  async finish(): Promise<void> {
    this.#prompt?.close();
    const document = this.#documents?.findLast((chunks) => chunks.length > 0);
    if (document) await new Promise((done) => this.#stdout.once('error', done).write(Buffer.concat(document), done));
  }

  #hasSavedPrompt(session: Session): boolean {
    // An agent that erases an unfinished turn also erases a prompt whose first request failed.
    const isErased =
      this.#firstPlan.launch?.agent.erasesOnTerm &&
      getLastTurn(session)?.end?.error &&
      session.usage.total.tokens === 0;
    return session.id !== undefined && session.turns.length > 0 && !isErased;
  }

  #createContext({ usage }: Session): ResumeContext {
    const hasStdinPrompt = this.#prompt?.isEmpty === false;
    return {
      env: this.#firstPlan.env,
      hasStdinPrompt,
      spentUsd: getChargedCost(usage),
      requestCount: usage.requestCount,
    };
  }

  #reduceTimeouts(argv: string[]): { argv: string[]; isExpired: boolean } {
    return reduceLauncherTimeouts(argv, findAgentIndex(argv), performance.now() - this.#startedAt);
  }

  #withBufferedStdout(plan: AttemptPlan): AttemptPlan {
    if (!this.#documents) return plan;
    const stdout: Buffer[] = [];
    this.#documents.push(stdout);
    return { ...plan, stdout };
  }

  #getInvocation({ agent }: Session): Invocation | undefined {
    const { argv, launch } = this.#firstPlan;
    const knownAgent = AGENTS.find(({ name }) => name === agent.name);
    return launch?.invocation ?? (knownAgent && parseScriptInvocation(argv, knownAgent));
  }
}

/** Parses the options of an agent that a script, docker or ssh starts. */
function findNestedInvocation(argv: string[]): Invocation | undefined {
  const invocations = argv.flatMap((_, index) => detectLaunch(argv.slice(index))?.invocation ?? []);
  return (
    invocations.find(({ headless }) => headless !== false) ??
    AGENTS.map((agent) => parseScriptInvocation(argv, agent)).find(Boolean)
  );
}
