import { parseDisabledRules } from '../core/disabled-rules.js';
import type { Finding, RuleId } from '../core/findings.js';
import { isRecord } from '../core/json.js';
import { type DeadlineOptions, resolveLimits } from '../core/limits.js';
import { getWorstVerdict, type Report, type Verdict } from '../core/report.js';
import { createFramer, type RecordSink } from '../input/framer.js';
import { Clock } from './clock.js';
import type { LiveSessionOptions } from './live-session.js';
import { SessionPool } from './session-pool.js';
import { createDetector, SkipLog } from './transcript.js';

const TICK_INTERVAL_MS = 250;

export interface MonitorOptions extends DeadlineOptions {
  disable?: readonly RuleId[] | undefined;
  /** Called once per finding, when it is first detected. Starts an unreferenced timer that runs until `end`. */
  onFinding?: ((finding: Finding) => void) | undefined;
  /** The clock, in epoch milliseconds. */
  now?: (() => number) | undefined;
}

export interface Monitor {
  /** Takes a message as an object, whole lines as a string, or raw bytes in chunks of any size. */
  feed(message: object | string | Uint8Array): void;
  /** Ends the input. An unbounded wait at the end is then stuck, regardless of its duration. */
  end(): void;
  /** Everything found so far, with deadlines checked against the clock. */
  findings(): Finding[];
  /** The worst verdict, if the input holds several sessions. */
  verdict(): Verdict;
  /** The document that `scan --format json` writes. */
  report(): Report;
}

/** Evaluates events that the caller supplies. It reads no processes and sends no signals. */
export function createMonitor(options: MonitorOptions = {}): Monitor {
  const { onFinding } = options;
  const sessionOptions: LiveSessionOptions = {
    limits: resolveLimits(options),
    disable: parseDisabledRules(options.disable),
    clock: new Clock(options.now),
    onEvent: (event) => event.event === 'finding' && onFinding?.(event.finding),
  };
  const detect = createDetector();
  const skips = new SkipLog();
  const pool = new SessionPool(sessionOptions, skips);
  const sink: RecordSink = {
    onRecord(value, line) {
      const parsed = detect(value);
      if (parsed) pool.applyRecord(parsed, line);
    },
    onSkip: (line, reason) => skips.add(line, reason),
  };
  const framer = createFramer(sink);
  const timer = onFinding && setInterval(() => pool.evaluateRules(), TICK_INTERVAL_MS).unref();
  let messageCount = 0;

  return {
    feed(message) {
      if (typeof message === 'string') framer.push(Buffer.from(message.endsWith('\n') ? message : `${message}\n`));
      else if (message instanceof Uint8Array)
        framer.push(Buffer.from(message.buffer, message.byteOffset, message.length));
      else if (isRecord(message)) sink.onRecord(message, ++messageCount);
    },
    end() {
      clearInterval(timer);
      framer.end();
      pool.end();
    },
    findings: () => pool.getFindings(),
    verdict: () => getWorstVerdict(pool.getVerdicts().filter((verdict) => verdict !== 'unknown')),
    report: () => ({ version: 1, sessions: pool.getReports() }),
  };
}
