import { isPid, type OwnerEvidence, type OwnerProbe, type ProcessAdapter } from '../process-adapter.js';
import { findConfigDirectory, sessionRegistry } from './session-registry.js';

/** Group 1 is the session id. */
const SESSION_TASK_OUTPUT =
  /\/claude[^/]*\/[^/]+\/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\/tasks\/[\w-]+\.output$/;

export const processAdapter: ProcessAdapter = {
  programPattern: /(?:^|\/)\.?claude\b[^/]*$|\/claude(?:-code|-agent-sdk|\/versions\/)/i,
  taskOutputPattern: /\/tasks\/([^/]+)\.output$/,
  // Some versions after 2.1.231 do so. The tool shell is identified by its snapshot path.
  mayHideShellFromPgrep: (commandLine, version) =>
    commandLine.includes('shell-snapshots') &&
    (version === undefined || version.localeCompare('2.1.231', 'en', { numeric: true }) > 0),
  findOwnerEvidence,
  sessionRegistry,
};

function findOwnerEvidence(probe: OwnerProbe): OwnerEvidence[] {
  const { CLAUDECODE, CLAUDE_PID, CLAUDE_CODE_SESSION_ID, CLAUDE_CODE_EXECPATH, AI_AGENT } = probe.environment;
  const directory = findConfigDirectory(probe.environment);
  const readSessions = (): Map<number, string> => (directory ? sessionRegistry.read(directory) : new Map());
  const isSessionOpen = (sessionId: string): boolean =>
    [...readSessions()].some(([pid, id]) => id === sessionId && probe.isAlive(pid));
  /** Excludes processes that are known to use another config directory. */
  const listCandidates: OwnerProbe['listOlderAgents'] = () =>
    probe
      .listOlderAgents()
      .filter(({ environment }) => !directory || (findConfigDirectory(environment) ?? directory) === directory);

  const evidence: OwnerEvidence[] = [];
  const hasOwnerPid = CLAUDE_CODE_SESSION_ID && isPid(CLAUDE_PID);
  if (hasOwnerPid) {
    evidence.push({
      id: CLAUDE_CODE_SESSION_ID,
      proof: `has CLAUDE_PID=${CLAUDE_PID}, that process has ended, and no other holds session ${CLAUDE_CODE_SESSION_ID}`,
      isOwnerDead: () => probe.hasExited(Number(CLAUDE_PID)) && !isSessionOpen(CLAUDE_CODE_SESSION_ID),
    });
  }
  const output = (probe.hasProcfs || CLAUDECODE ? probe.listOutputFiles() : []).find((path) =>
    SESSION_TASK_OUTPUT.test(path),
  );
  const sessionId = output?.match(SESSION_TASK_OUTPUT)?.[1];
  if (sessionId && !(hasOwnerPid && sessionId === CLAUDE_CODE_SESSION_ID)) {
    evidence.push({
      id: sessionId,
      proof: `writes to ${output}, and no Claude Code holds that session`,
      // A process that has switched to another session still owns its descendants.
      isOwnerDead: () =>
        !isSessionOpen(sessionId) &&
        listCandidates().every(({ pid, isAncestor }) => readSessions().has(pid) && !isAncestor),
    });
  } else if (AI_AGENT?.startsWith('claude-code') && CLAUDE_CODE_EXECPATH && !hasOwnerPid) {
    evidence.push({
      id: CLAUDE_CODE_EXECPATH,
      proof: `has CLAUDE_CODE_EXECPATH=${CLAUDE_CODE_EXECPATH}, and no Claude Code that could have started it is running`,
      isOwnerDead: () => listCandidates().length === 0 && readSessions().keys().every(probe.hasExited),
    });
  }
  return evidence;
}
