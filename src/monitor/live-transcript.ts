import { statSync } from 'node:fs';
import type { Agent, LiveAgent } from '../agents/agent.js';
import { AGENTS } from '../agents/index.js';
import type { TranscriptEvent } from '../core/events.js';
import type { JsonRecord } from '../core/json.js';
import type { FileTail } from '../input/file-tail.js';
import { createFramer, type Framer } from '../input/framer.js';
import { listOpenFiles } from '../process/inspect.js';
import type { Launch } from './launch.js';
import { createLogTail } from './stored-log.js';
import { type AgentRecord, createDetector, type SkipLog } from './transcript.js';

/** How long to wait for events on stdout if the command line does not specify the output format. */
const STDOUT_DETECTION_TIMEOUT_MS = 1500;
/** How long after its closing summary an agent may still be writing that turn to its session file. */
const FILE_LAG_MS = 1500;
/** A session file can be found only while its agent runs, so every poll searches for it during this period. */
const STARTUP_PERIOD_MS = 10_000;
const SEARCH_INTERVAL_MS = 900;

const isUsage = ({ type }: TranscriptEvent): boolean => type === 'usage' || type === 'totals';

export interface LiveTranscriptOptions {
  launch: Launch | undefined;
  env: NodeJS.ProcessEnv;
  cwd: string;
  startedAt: number;
  skips: SkipLog;
  onRecord(parsed: AgentRecord, line: number | undefined): void;
}

/** One process's transcript: from its stdout if that has events, otherwise from its session file. */
export class LiveTranscript {
  readonly #options: LiveTranscriptOptions;
  readonly #liveAgent: LiveAgent;
  readonly #stdout: Framer;
  #source: 'stdout' | 'file' | undefined;
  #searchedAt = 0;
  /** Read once per search, however many agents are asked. */
  #openFiles: string[] | undefined;
  readonly #followedPaths = new Set<string>();
  readonly #sleepCallIds = new Set<string>();
  /** Stdout has summed up the usage of the current session, so later counts in its file would be duplicates. */
  #isUsageSummed = false;
  #file: { agent: Agent; path: string; foundAt: number; size?: number; tail?: FileTail } | undefined;
  /** Totals applied before the requests that they cover would count those requests twice. */
  #deferredTotals: { parsed: AgentRecord; deferredAt: number } | undefined;

  constructor(options: LiveTranscriptOptions) {
    const { launch, env, cwd, startedAt, skips } = options;
    this.#options = options;
    this.#source = launch?.invocation.output === 'events' ? 'stdout' : undefined;
    this.#liveAgent = {
      pids: [],
      argv: launch?.argv ?? [],
      env,
      cwd,
      startedAt,
      sessionId: launch?.invocation.sessionId,
      listOpenFiles: () =>
        (this.#openFiles ??= this.#liveAgent.pids.flatMap((pid) => listOpenFiles(pid).map(({ target }) => target))),
    };
    const detect = createDetector();
    this.#stdout = createFramer({
      onRecord: (record, line) => this.#onStdoutRecord(detect(record), line),
      onSkip: (line, reason) => this.#source === 'stdout' && skips.add(line, reason),
    });
  }

  /** The session file's path, if line numbers refer to it. */
  get file(): string | undefined {
    return this.#source === 'file' ? this.#file?.path : undefined;
  }

  /** True if a transcript has been found, or is expected on stdout. */
  get isReadable(): boolean {
    return this.#source !== undefined;
  }

  /** The path of the session file, also if stdout is the source. */
  get sessionFile(): string | undefined {
    return this.#file?.path;
  }

  get isStarting(): boolean {
    return !this.isReadable && Date.now() - this.#options.startedAt < STARTUP_PERIOD_MS;
  }

  /** A script may go on to start another agent. */
  get #needsPids(): boolean {
    return this.#file === undefined || this.#options.launch === undefined;
  }

  /** Searches for the session file if that is due, and reads what is new in it. */
  follow(getPids: () => number[]): void {
    if (this.#needsPids && (this.isStarting || Date.now() - this.#searchedAt >= SEARCH_INTERVAL_MS)) {
      this.#searchedAt = Date.now();
      this.findSessionFile(getPids());
    }
    this.poll();
  }

  pushStdout(chunk: Buffer): void {
    // Plain-text output may quote event records.
    if (this.#options.launch?.invocation.output !== 'text') this.#stdout.push(chunk);
  }

  /** `pids` are the agent's processes, outermost first. */
  findSessionFile(pids: number[]): void {
    this.#liveAgent.pids = pids;
    this.#openFiles = undefined;
    for (const agent of !this.#needsPids ? [] : this.#options.launch ? [this.#options.launch.agent] : AGENTS) {
      const path = agent.findSessionFile(this.#liveAgent);
      if (path === undefined || this.#followedPaths.has(path)) continue;
      this.#file?.tail?.poll();
      this.flushTotals();
      this.#followedPaths.add(path);
      this.#file = { agent, path, foundAt: Date.now() };
    }
  }

  /** Reads what is new in the session file, if that is the source or can become it. */
  poll(immediately = false): void {
    const file = this.#file;
    if (!file || (this.#source === 'stdout' && !file.agent.hidesSleeps && !file.agent.reportsUsageLate)) return;
    const isAwaitingStdout =
      !immediately && !this.#options.launch && Date.now() - file.foundAt < STDOUT_DETECTION_TIMEOUT_MS;
    if (this.#source === undefined && isAwaitingStdout) return;
    this.#source ??= 'file';
    file.tail ??= this.#tailFile(file.path);
    file.tail.poll();
    if (Date.now() - (this.#deferredTotals?.deferredAt ?? Infinity) > FILE_LAG_MS) this.flushTotals();
  }

  /** True if the session file has grown since the last call. */
  hasGrown(): boolean {
    const file = this.#file;
    if (!file) return false;
    const previousSize = file.size;
    file.size = statSync(file.path, { throwIfNoEntry: false })?.size ?? 0;
    return previousSize !== undefined && file.size > previousSize;
  }

  end(): void {
    this.findSessionFile([]);
    this.poll(true);
    this.#stdout.end();
    this.flushTotals();
  }

  #onStdoutRecord(parsed: AgentRecord | undefined, line: number): void {
    if (!parsed) return;
    // A script may start one session after another, and each has its own file.
    if (parsed.agent.reportsUsageLate && parsed.sessionId !== undefined) {
      this.#liveAgent.sessionId = parsed.sessionId;
      this.#isUsageSummed = false;
    } else this.#liveAgent.sessionId ??= parsed.sessionId;
    const isUsageSummary = parsed.agent.reportsUsageLate && parsed.events.some(isUsage);
    // Some formats print only a final summary, and the session file has the other events.
    const isSummary = this.#options.launch !== undefined || parsed.events.some(({ type }) => type === 'turn-ended');
    if (isUsageSummary || (isSummary && this.#source !== 'stdout')) {
      this.findSessionFile(this.#liveAgent.pids);
      this.poll(true);
    }
    if (isUsageSummary) this.#isUsageSummed = true;
    this.#source ??= 'stdout';
    if (this.#source === 'stdout') this.#options.onRecord(parsed, line);
    else {
      if (parsed.events.some(({ type }) => type === 'totals'))
        this.#deferredTotals = { parsed, deferredAt: Date.now() };
      this.#emitMissingEvents(parsed, ({ type }) => type === 'turn-ended');
    }
  }

  /** Call when the session file will receive no more requests that the deferred totals cover. */
  flushTotals(): void {
    if (this.#deferredTotals) this.#emitMissingEvents(this.#deferredTotals.parsed, ({ type }) => type === 'totals');
    this.#deferredTotals = undefined;
  }

  #onFileRecord(parsed: AgentRecord, line: number): void {
    const needsUsage = parsed.agent.reportsUsageLate === true && !this.#isUsageSummed;
    if (this.#source === 'file') this.#options.onRecord(parsed, line);
    else this.#emitMissingEvents(parsed, (event) => (event.type === 'usage' ? needsUsage : this.#isSleepEvent(event)));
  }

  /** Emits the events of the secondary input that the source lacks. */
  #emitMissingEvents(parsed: AgentRecord, isMissing: (event: TranscriptEvent) => boolean): void {
    const events = parsed.events.filter(isMissing);
    if (events.length > 0) this.#options.onRecord({ ...parsed, events }, undefined);
  }

  #isSleepEvent(event: TranscriptEvent): boolean {
    if (event.type === 'call-ended') return this.#sleepCallIds.delete(event.callId);
    if (!this.#file?.agent.hidesSleeps || event.type !== 'call-started' || event.kind !== 'sleep') return false;
    this.#sleepCallIds.add(event.callId);
    return true;
  }

  #tailFile(path: string): FileTail {
    const { startedAt, skips } = this.#options;
    const detect = createDetector();
    // A resumed session's file begins with its history.
    let isHistory = true;
    const record = (value: JsonRecord, line: number): void => {
      const parsed = detect(value);
      if (parsed?.at !== undefined) isHistory = parsed.at < startedAt;
      if (parsed && !isHistory) this.#onFileRecord(parsed, line);
    };
    const createFileFramer = (): Framer =>
      createFramer({ onRecord: record, onSkip: (line, reason) => isHistory || skips.add(line, reason) });
    let framer = createFileFramer();
    return createLogTail(path, {
      onData: (chunk) => framer.push(chunk),
      onNotice: (notice) => skips.notices.add(notice),
      onReset: () => {
        framer = createFileFramer();
      },
    });
  }
}
