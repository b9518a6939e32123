export { classifyMessage, type MessageClass } from './analysis/messages/classify-message.js';
export {
  analyzeCommand,
  type CheckOptions,
  type CommandAnalysis,
  checkCommand,
} from './analysis/rules/check-command.js';
export type { Action } from './core/actions.js';
export type { Duration } from './core/duration.js';
export type { Finding, Hazard, Loss, RuleId, Severity } from './core/findings.js';
export type { Report, SessionReport, TaskReport, TurnReport, Verdict } from './core/report.js';
export type { RunEvent } from './core/run-event.js';
export { UsageError } from './core/usage-error.js';
export * from './jobs/index.js';
export { formatResumeMessage } from './monitor/agent-messages.js';
export { createMonitor, type Monitor, type MonitorOptions } from './monitor/monitor.js';
export type { SuperviseOptions } from './run/options.js';
export { type RunResult, supervise } from './run/supervise.js';
export { type ScanInput, type ScanOptions, type ScanProgress, scan } from './scan/scan.js';
