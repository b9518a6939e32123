import type { SyntaxNode } from 'unbash';
import type { AnalysisBudget } from './limits.js';
import type { Source } from './source.js';
import type { Job, Step, Word } from './steps.js';

export interface Variable {
  value?: string | undefined;
  initialValue?: number | undefined;
  jobs: Job[];
}

/** State shared by all scopes of one command. */
export interface SharedState {
  budget: AnalysisBudget;
  functions: Map<string, { body: SyntaxNode; source: Source }>;
  /** Functions and script files currently being read, to stop recursion. */
  activeNames: Set<string>;
  /** Content that `echo` or `cat` wrote, by path: a pid or a script. */
  files: Map<string, Word>;
  /** Deferred until the end of the command, when the variables that they use are assigned. */
  traps: (() => Step)[];
}

/** The statically known state of a shell at one point in the command. */
export class Scope {
  readonly variables = new Map<string, Variable>();
  cwd: string | undefined = '';
  environment: ReadonlyMap<string, string> = new Map();
  parameters: Word[] | undefined;
  /** The job table, as `jobs` and `%1` see it. Jobs that a subshell starts are not in its parent's. */
  jobs: readonly Job[] = [];
  /** The output of the previous pipeline stage, if statically known. */
  pipedInput: Word | undefined;

  constructor(
    readonly shared: SharedState,
    readonly source: Source,
    private readonly outer?: Scope,
    private readonly isNewProgram = false,
  ) {
    if (!outer) return;
    this.cwd = outer.cwd;
    this.environment = outer.environment;
    if (!isNewProgram) this.jobs = outer.jobs;
    this.pipedInput = isNewProgram ? undefined : outer.pipedInput;
    this.parameters = isNewProgram ? undefined : outer.parameters;
  }

  get(name: string): Variable | undefined {
    const local = this.variables.get(name);
    if (local) return local;
    const inherited = this.outer?.get(name);
    return inherited && this.isNewProgram && !this.environment.has(name) ? { jobs: inherited.jobs } : inherited;
  }

  export(name: string): void {
    this.shared.budget.consumeCharacters(this.environment.size * 10);
    this.environment = new Map(this.environment).set(name, this.get(name)?.value ?? '');
  }

  /** Called after unanalyzable code, which may have assigned any variable. */
  invalidateValues(): void {
    for (let scope: Scope | undefined = this; scope; scope = scope.outer) {
      this.shared.budget.consumeCharacters(scope.variables.size * 10);
      for (const name of scope.variables.keys()) this.variables.set(name, { jobs: this.get(name)?.jobs ?? [] });
    }
  }

  createSubshell(source = this.source): Scope {
    return new Scope(this.shared, source, this);
  }

  /** A scope for a new shell process, which inherits only exported variables. */
  createProgramScope(source: Source): Scope {
    return new Scope(this.shared, source, this, true);
  }

  /** Reads code that runs in this shell. Its assigned values stay known only if `runsExactlyOnce` is true. */
  withNestedScope<T>(runsExactlyOnce: boolean, read: (inner: Scope) => T, source = this.source): T {
    const inner = this.createSubshell(source);
    const result = read(inner);
    for (const [name, variable] of inner.variables)
      this.variables.set(name, runsExactlyOnce ? variable : { jobs: variable.jobs });
    if (inner.cwd !== this.cwd) this.cwd = runsExactlyOnce ? inner.cwd : undefined;
    if (inner.parameters === undefined) this.parameters = undefined;
    this.environment = inner.environment;
    this.jobs = inner.jobs;
    return result;
  }

  getStepBase({
    pos,
    end,
  }: {
    pos: number;
    end: number;
  }): Pick<Step, 'source' | 'start' | 'end' | 'cwd' | 'redirects'> {
    return { source: this.source, start: pos, end, cwd: this.cwd, redirects: [] };
  }
}
