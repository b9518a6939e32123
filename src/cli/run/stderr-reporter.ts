import { describeOtherModes } from '../../analysis/policy/decide.js';
import type { Mode } from '../../core/actions.js';
import type { TaskReport } from '../../core/report.js';
import type { RunEvent } from '../../core/run-event.js';
import { sanitizeForTerminal, toSingleLine } from '../../output/masking/safe-text.js';
import { BOUND_LABELS } from '../../output/report/phrases.js';
import { formatFinding, supportsColour } from '../../output/report/render.js';
import type { RunResult } from '../../run/supervise.js';

/** Prints run events to stderr, and nothing for a healthy run. With `quiet`, omits turn ends and the final result. */
export function createStderrReporter(
  mode: Mode,
  quiet: boolean,
): { onEvent(event: RunEvent): void; onResult(result: RunResult): void } {
  // A closed stderr must not end the run.
  process.stderr.on('error', () => {});
  const writeLine = (text: string): void => void process.stderr.write(`stuckwatch: ${text}\n`);
  const sessionsWithOutput = new Set<string | null>();
  const writeSanitized = (text: string): void => writeLine(sanitizeForTerminal(text));
  return {
    onEvent(event) {
      if (event.event === 'turn-end' && (quiet || event.tasks.every(({ bound }) => bound !== 'none'))) return;
      sessionsWithOutput.add(event.sessionId);
      if (event.event === 'action') writeSanitized(event.action.message);
      else if (event.event === 'warning') writeSanitized(event.message);
      else if (event.event === 'turn-end') writeSanitized(formatTurnEnd(event.tasks));
      else {
        writeLine(formatFinding(event.finding, { colour: supportsColour(process.stderr) }));
        const hint = mode === 'report' && !event.finding.resolved ? describeOtherModes(event.finding) : undefined;
        if (hint) writeSanitized(`Nothing was stopped. ${hint}`);
      }
    },
    onResult({ report }) {
      if (quiet) return;
      for (const { name } of report.run?.jobs ?? [])
        writeSanitized(`job ${name} is still running; see \`stuckwatch job status ${name}\`.`);
      // A command that is not an agent has the verdict `unknown` and no session id.
      const sessions = report.sessions.filter(({ verdict, sessionId }) =>
        verdict === 'clean' ? sessionsWithOutput.has(sessionId) : verdict !== 'unknown' || sessionId !== null,
      );
      for (const { verdict, reason, sessionId } of sessions) {
        const suffix = sessionId === null ? '' : ` (session ${toSingleLine(sessionId, 100)})`;
        writeSanitized(`${verdict}: ${toSingleLine(reason, 300)}${suffix}`);
      }
      if (sessions.length > 0 && report.run?.containment === 'markers' && mode !== 'report') {
        writeSanitized('Processes were tracked by markers only, so one that hid them may have been missed.');
      }
    },
  };
}

function formatTurnEnd(tasks: TaskReport[]): string {
  const heading = `turn ended with ${tasks.length} background task${tasks.length === 1 ? '' : 's'} alive`;
  const lines = tasks.map(
    ({ id, kind, bound, command, description }) =>
      `  ${id} (${BOUND_LABELS[bound]}): ${toSingleLine(command ?? description ?? kind, 160)}`,
  );
  return [heading, ...lines].join('\n');
}
