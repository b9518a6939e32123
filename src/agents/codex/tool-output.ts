import type { CallEnded } from '../../core/events.js';
import { asArray, asRecord, asString } from '../../core/json.js';

/** The status of a command, parsed from the tool output that the model received. */
export interface ToolOutput {
  outcome: CallEnded['outcome'];
  digest: () => string;
  /** Command sessions that are still running. */
  running: string[];
  exitCode?: number | undefined;
  /** The session that was polled no longer exists. */
  unknownSession: boolean;
  /** A script that is still running. */
  cell?: string | undefined;
}

/** Status lines come first, and are short. Past them is the command's own output, which may quote anything. */
const HEAD_LENGTH = 400;
const VOLATILE_FIELDS =
  /^(?:Chunk ID|Wall time|Original token count)\b.*$|"(?:chunk_id|wall_time_seconds|duration_seconds)":[^,}]{1,40}/gm;
/** The result of a tool, as a script prints it. Inside a command's output its quotes would be escaped. */
const SCRIPT_RESULT = /"wall_time_seconds":\s?[\d.e-]{1,30},\s{0,9}"(session_id|exit_code)":\s?(-?\d+)/g;
/** Codex records this in place of the output of a command that its sandbox stopped. */
export const SANDBOX_DENIAL = 'Command denied by sandbox';
const DENIAL_STATUS =
  /^(?:approval (?:request failed|policy is Never)|(?:exec command |patch )?rejected\b|\w+ failed[^\n]{0,60}(?:Rejected\(|SandboxDenied))/;
const FAILURE_STATUS =
  /^(?:Script (?:failed|terminated)|aborted|failed in sandbox|\w+ failed\b|Command blocked|unsupported )/m;

export function readToolOutput(output: unknown): ToolOutput {
  const text = extractText(output);
  const head = text.slice(0, HEAD_LENGTH).split(/^Output:$/m, 1)[0] as string;
  const results = head.startsWith('Script ') ? [...text.matchAll(SCRIPT_RESULT)] : [];
  const getResultValues = (field: string): string[] =>
    results.flatMap(([, name, value]) => (name === field ? [`${value}`] : []));
  const code =
    /^(?:Process exited with code|Exit code:) (-?\d+)/m.exec(head)?.[1] ??
    /"metadata":\{"exit_code":(-?\d+)[^}]*\}\}$/.exec(text.slice(-100))?.[1] ??
    getResultValues('exit_code').at(-1);
  const exitCode = code === undefined ? undefined : Number(code);
  const session = /^Process running with session ID (\d+)/m.exec(head)?.[1];
  const failed = exitCode === undefined ? FAILURE_STATUS.test(head) : exitCode !== 0;
  return {
    outcome: DENIAL_STATUS.test(head)
      ? 'denied'
      : !failed
        ? 'ok'
        : text.slice(0, HEAD_LENGTH).includes('command timed out')
          ? 'timed-out'
          : 'error',
    digest: () => text.replace(VOLATILE_FIELDS, ''),
    running: session ? [session] : getResultValues('session_id'),
    exitCode,
    unknownSession: failed && /Unknown (?:process|session) id/.test(text.slice(0, HEAD_LENGTH)),
    cell: /^Script running with cell ID (\S+)/.exec(head)?.[1],
  };
}

function extractText(output: unknown): string {
  const text = asString(output) ?? asString(asRecord(output).content);
  return text ?? asArray(output).reduce<string>((all, part) => all + (asString(asRecord(part).text) ?? ''), '');
}
