import { realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { AGENTS, findAgent } from '../agents/index.js';
import type { AgentProcess, SessionRegistry } from '../agents/process-adapter.js';
import { formatStorePath, parseStorePath } from '../agents/session-store.js';
import type { Session } from '../analysis/session/state.js';
import { detectAgentName } from '../monitor/agent-process.js';
import { getWorkingDirectory, listOpenFiles, readEnvironment } from '../process/inspect.js';
import { listAllProcesses, type ProcessInfo, readProcess } from '../process/table.js';

/** `gone` means that provably no process has the session; `unknown` means that there is no proof either way. */
export type ProcessLookupResult = ProcessInfo | 'gone' | 'unknown';

/**
 * Finds the process that writes a log, using only system state and never the log's content: the agent has the file open
 * for writing, or is registered for it in its own session registry.
 */
export class AgentLocator {
  #processTable: ProcessInfo[] | undefined;
  #writers: Map<string, ProcessInfo[]> | undefined;
  readonly #registries = new Map<string, Map<number, string>>();
  readonly #realDirectories = new Map<string, string>();

  /** Results are cached until this is called, so that each poll reads the process table at most once. */
  clearCache(): void {
    this.#processTable = this.#writers = undefined;
    this.#registries.clear();
    this.#realDirectories.clear();
  }

  getProcessTable(): ProcessInfo[] {
    this.#processTable ??= listAllProcesses();
    return this.#processTable;
  }

  /** Cheap enough to call for every old log. */
  mayHaveWriter(path: string): boolean {
    const directory = dirname(path);
    const file = join(this.#realDirectories.getOrInsertComputed(directory, resolveRealPath), basename(path));
    const isRegistered = AGENTS.some(({ processAdapter: { sessionRegistry } }) =>
      this.#getRegisteredPids(sessionRegistry, file).some(readProcess),
    );
    return isRegistered || this.#getWritersByPath().has(file);
  }

  /** `isLatest`: no other session has written to the log since this one. */
  findAgentProcess(path: string, session: Session, isLatest: boolean): ProcessLookupResult {
    const file = resolveRealPath(path);
    const registry = findAgent(session.agent)?.processAdapter.sessionRegistry;
    const location = registry?.locate(file);
    const registeredPids = location?.sessionId === session.id ? this.#getRegisteredPids(registry, file) : undefined;
    const owners = (registeredPids ?? [])
      .flatMap((pid) => readProcess(pid) ?? [])
      .filter(
        (entry) =>
          detectAgentName(entry) === session.agent.name && registry?.ownsSessionFile(inspectProcess(entry), file),
      );
    if (owners.length > 0) return owners.length === 1 ? (owners[0] as ProcessInfo) : 'unknown';

    const writers = (this.#getWritersByPath().get(file) ?? []).filter(
      (entry) => isAgentCli(session, entry) && !hasSwitchedSession(entry, session),
    );
    // A launcher shares its output with the program that it starts.
    const outermost = writers.filter(({ ppid }) => !writers.some(({ pid }) => pid === ppid));
    if (outermost.length === 1 && isLatest) return outermost[0] as ProcessInfo;

    // A registry entry with no matching pid may belong to an agent in a container.
    const isUnregistered =
      location && registeredPids?.length === 0 && registry?.isComplete(location.directory, session.version);
    return isUnregistered && writers.length === 0 ? 'gone' : 'unknown';
  }

  #getRegisteredPids(registry: SessionRegistry | undefined, file: string): number[] {
    const location = registry?.locate(file);
    if (!registry || !location) return [];
    const sessionIds = this.#registries.getOrInsertComputed(location.directory, registry.read);
    return [...sessionIds].flatMap(([pid, sessionId]) => (sessionId === location.sessionId ? pid : []));
  }

  /** Maps file paths to the agents that write them, directly or through `| tee`. */
  #getWritersByPath(): Map<string, ProcessInfo[]> {
    if (this.#writers) return this.#writers;
    const writers = new Map<string, ProcessInfo[]>();
    const teeProcesses = this.getProcessTable().filter(({ name }) => name === 'tee');
    for (const agent of this.getProcessTable().filter(detectAgentName)) {
      const agentFiles = listOpenFiles(agent.pid);
      const stdout = agentFiles.find(({ fd }) => fd === 1)?.target;
      const connectedTees = teeProcesses.filter(
        ({ pid }) => stdout?.startsWith('pipe:') && listOpenFiles(pid, [0])[0]?.target === stdout,
      );
      const files = [...agentFiles, ...connectedTees.flatMap(({ pid }) => listOpenFiles(pid))].filter(
        ({ writable }) => writable,
      );
      for (const path of new Set([...files.map(({ target }) => target), ...this.#findSessionFiles(agent)]))
        writers.getOrInsert(path, []).push(agent);
    }
    this.#writers = writers;
    return writers;
  }

  /** The session that the adapter of `entry` attributes to it, unless a launcher of the same agent started `entry`. */
  #findSessionFiles(entry: ProcessInfo): string[] {
    const name = detectAgentName(entry);
    const agent = AGENTS.find((each) => each.name === name && each.processAdapter.isFoundBySessionFile);
    const table = this.getProcessTable();
    if (!agent || table.some((parent) => parent.pid === entry.ppid && detectAgentName(parent) === name)) return [];
    const { env, cwd, startedAt } = inspectProcess(entry);
    if (cwd === undefined) return [];
    const pids = [entry.pid];
    for (const parentPid of pids) for (const { pid, ppid } of table) if (ppid === parentPid) pids.push(pid);
    const { argv } = entry;
    const path = agent.findSessionFile({
      pids,
      argv,
      env,
      cwd,
      startedAt,
      sessionId: agent.parseInvocation(argv)?.sessionId,
      listOpenFiles: () => pids.flatMap((pid) => listOpenFiles(pid).map(({ target }) => target)),
    });
    return path === undefined ? [] : [resolveRealPath(path)];
  }
}

/** True if the agent's registry gives `entry` a session other than `session`, as after `/clear` or `/resume`. */
export const hasSwitchedSession = (entry: ProcessInfo, { agent, id }: Session): boolean =>
  (findAgent(agent)?.processAdapter.sessionRegistry?.getSessionId(inspectProcess(entry)) ?? id) !== id;

const inspectProcess = ({ pid, startedAt }: ProcessInfo): AgentProcess => ({
  pid,
  startedAt,
  env: readEnvironment(pid),
  cwd: getWorkingDirectory(pid),
});

/** Matches on `argv`, because a harness may have the agent's name, hold a log open and run many sessions. */
const isAgentCli = ({ agent }: Session, { argv }: ProcessInfo): boolean =>
  findAgent(agent)?.parseInvocation(argv) !== undefined;

function resolveRealPath(path: string): string {
  const address = parseStorePath(path);
  if (address) return formatStorePath(resolveRealPath(address.databasePath), address.sessionId);
  try {
    return realpathSync(path);
  } catch {
    return resolve(path);
  }
}
