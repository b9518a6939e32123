/** How long a command, or a part of one, can run, according to its syntax. */
export type Lifetime =
  /** A polling or forever loop with no effective bound. `loop` is its source text. */
  | { kind: 'unbounded'; loop: string }
  /** Never exits by itself: a server, a watch mode, `tail -f`, `sleep infinity`. `mayEnd`: except in some uses. */
  | { kind: 'endless'; role: 'server' | 'follower'; text: string; mayEnd?: true }
  /** Exits at a time that the model declared: `timeout 600 …`, `sleep 300`, a counted polling loop. */
  | { kind: 'deadline'; ms?: number }
  /** An ordinary command, presumed to terminate. */
  | { kind: 'work' }
  /** Failed to parse, or exceeds the size or depth limit. */
  | { kind: 'unknown' };

/** What an unbounded loop or a follower tests. Holds only literal values, or values that the command assigns. */
export type WaitTarget =
  /** `path` is as written, joined to any earlier `cd`: absolute, `~/…`, or relative to where the command starts. */
  | { kind: 'file'; path: string }
  /** The loop continues while process `pid` exists. */
  | { kind: 'pid'; pid: number }
  /** The loop continues while `pgrep -f` or `ps | grep` matches the regular expression `source`. */
  | { kind: 'pattern'; source: string; ignoreCase: boolean }
  /** Probes a port on this host. */
  | { kind: 'port'; port: number }
  /** Anything else: a remote API, a container, a value that cannot be known. */
  | { kind: 'other' };

/** A part of a command that outlives its shell: `&`, `setsid -f`. */
export interface DetachedJob {
  text: string;
  lifetime: Lifetime;
  writes: string[];
}

/** What a shell command does, as far as monitoring needs to know. */
export interface CommandFacts {
  /** Lifetime of the shell that the tool waits for. Detached jobs count only if the shell `wait`s for them. */
  lifetime: Lifetime;
  /** If `lifetime` is `work`: the sum of its sleeps and timeouts, as in `timeout 3h train; report`. */
  declaredMs?: number;
  /** Every probe of the parts that make `lifetime` unbounded or endless. */
  waitsOn: WaitTarget[];
  /** Equal for restarted instances of one wait, regardless of their sleeps, echoes and whitespace. */
  waitKey?: string;
  /**
   * Number of `sleep`s that can run besides the one that ends each iteration of the unbounded loop: 0 for `until …; do
   * sleep 1; done`. Infinity if another loop sleeps or the count is unknown.
   */
  sleepsOutsideWait: number;
  /**
   * When the unbounded loop tests its probe. `at-once`: it only tests and then sleeps, so a sleep implies that the test
   * just failed. `after-sleep`: it tests a value read before the sleep. Absent for any other structure.
   */
  decides?: 'at-once' | 'after-sleep';
  /** Base names of programs that do work outside the wait or in a retry loop's body: `make` in `make && until …`. */
  workers: string[];
  /** Files written by a redirect, `tee`, `touch`, `-o` or similar, in the path format of `WaitTarget`. */
  writes: string[];
  detached: DetachedJob[];
}

/** Describes a command that only sleeps and reads: `sleep 30; tail build.log`, `ps`, `gh run view`. */
export interface ReadOnlyCommandFacts {
  reads: string[];
  sleepMs: number;
}
