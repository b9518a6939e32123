import { parseOutputTaskId } from '../../agents/session-layout.js';
import { getOriginId, isWatcher } from '../../analysis/session/operations.js';
import { isRepeating } from '../../analysis/session/repetition/detector.js';
import type { Task } from '../../analysis/session/state.js';
import { getLastTurn } from '../../analysis/session/turns.js';
import type { OrphanSample } from '../../core/process-sample.js';
import { isChannel } from '../../process/blocking.js';
import { findHeldChannels } from '../../process/inspect.js';
import { getCommandLine, type ProcessInfo } from '../../process/table.js';
import type { ProcessGroup } from './attribution.js';
import { listensOnUnixSocket } from './group-activity.js';
import { isShellOrWaitUtility, isSleep } from './process-kinds.js';
import type { ObserverContext } from './proofs/proof.js';
import type { RemainingWorkDetector } from './remaining-work.js';

const STREAM_NAMES = ['stdin', 'stdout', 'stderr'];
/** Work during this period after a task was stopped may be its shutdown. */
const SHUTDOWN_MS = 3000;

/** Samples the orphans of `scene` that `isKept` does not spare. A filter such as `tee` counts as part of its writer. */
export function sampleOrphans(
  context: ObserverContext,
  remainingWork: RemainingWorkDetector,
  isKept: (entry: ProcessInfo) => boolean,
): OrphanSample[] {
  const { orphans } = context.attribution;
  const filters = new Map(orphans.map((group) => [group, findFilters(context, group)]));
  const allFilters = new Set([...filters.values()].flat());
  return orphans
    .filter((group) => !allFilters.has(group) && !isKept(group.members[0] as ProcessInfo))
    .map((group) => {
      const filterProcesses = (filters.get(group) ?? []).flatMap(({ members }) => members);
      return sampleOrphan(context, remainingWork, group, filterProcesses);
    });
}

/** The other orphans that only pass on the output of `writer`, and so exit when it does. */
function findFilters({ attribution, detailCache }: ObserverContext, writer: ProcessGroup): ProcessGroup[] {
  const pipeline = new Set([writer]);
  for (const { members } of pipeline) {
    const outputs = members.flatMap((entry) => detailCache.getStandardFiles(entry).slice(1));
    for (const group of attribution.orphans) {
      const [stdin = ''] = detailCache.getStandardFiles(group.members[0] as ProcessInfo);
      const isReader = stdin.startsWith('pipe:') && outputs.includes(stdin);
      if (isReader && group.members.every((entry) => isShellOrWaitUtility(entry) && !isSleep(entry)))
        pipeline.add(group);
    }
  }
  return [...pipeline].slice(1);
}

function sampleOrphan(
  context: ObserverContext,
  remainingWork: RemainingWorkDetector,
  group: ProcessGroup,
  filters: ProcessInfo[],
): OrphanSample {
  const { session, detailCache, attribution } = context;
  const { operation, members } = group;
  const topProcess = members[0] as ProcessInfo;
  const hasTurnEnded = getLastTurn(session)?.end !== undefined;
  // A helper whose launcher has exited also reads from the agent on stdin; a tool's command does not.
  const isHelper = isChannel(detailCache.getStandardFiles(topProcess)[0]) && operation === undefined;
  const isCallOpen = session.agent.showsOpenCalls
    ? operation !== undefined && session.calls.has(operation.id)
    : !hasTurnEnded;
  const needsDetails = hasTurnEnded || isCallOpen || attribution.unattributed.length === 0;
  const hasChannel = (entry: ProcessInfo): boolean => detailCache.getStandardFiles(entry).slice(1).some(isChannel);
  const readers = attribution.unattributed.length > 0 ? attribution.unattributed.map(({ pid }) => pid) : [process.pid];
  const processes = [...members, ...filters];
  const channels = needsDetails
    ? processes.filter(hasChannel).flatMap(({ pid }) => findHeldChannels(pid, readers))
    : [];
  const heldStreams = [
    ...new Set(channels.flatMap(({ fd }) => (fd === 1 || fd === 2 ? (STREAM_NAMES[fd] as string) : []))),
  ];
  return {
    pid: topProcess.pid,
    pids: processes.map(({ pid }) => pid),
    commandLine: getCommandLine(topProcess),
    startedBy: operation?.command === undefined ? undefined : { command: operation.command, line: operation.line },
    ports: needsDetails ? detailCache.getPorts(members) : [],
    heldStreams,
    idle: detailCache.areIdle(processes) && !isHelper,
    remainingWork:
      (needsDetails || isRepeating(session)) && !isHelper ? remainingWork.classifyOrphan(group) : undefined,
    blocksCall: isCallOpen && heldStreams.length > 0,
    stoppedTaskId: findStoppedTask(context, remainingWork, group)?.id,
  };
}

/** The task whose work `group` continues although the task was stopped. */
function findStoppedTask(
  context: ObserverContext,
  remainingWork: RemainingWorkDetector,
  group: ProcessGroup,
): Task | undefined {
  const { session, detailCache } = context;
  const { operation, members, isOriginGuessed } = group;
  const task = operation && session.tasks.values().find((each) => getOriginId(each) === getOriginId(operation));
  if (task?.end?.status !== 'stopped') return undefined;
  const writesTaskOutput = members.some((entry) =>
    detailCache.getStandardFiles(entry).some((path) => parseOutputTaskId(path) === task.id),
  );
  if (isOriginGuessed && !writesTaskOutput) return undefined;
  if (!remainingWork.hasWorkedSince(members, (task.end.at ?? Infinity) + SHUTDOWN_MS)) return undefined;
  const isDaemon = detailCache.getPorts(members).length > 0 || members.some(({ pid }) => listensOnUnixSocket(pid));
  // In `job & tail -f log`, the model stops only the watching.
  const isMeantToSurvive = isWatcher(task) || /\b(?:nohup|disown)\b/.test(task.command ?? '');
  return isDaemon || (isMeantToSurvive && !isDuplicated(context, group, task)) ? undefined : task;
}

/** True if another run of the command of `task` has started a copy of `group`. */
function isDuplicated({ attribution }: ObserverContext, { members }: ProcessGroup, task: Task): boolean {
  const commandLine = getCommandLine(members[0] as ProcessInfo);
  const running = Array.from(attribution.running, ([operation, entries]) => ({ operation, members: entries }));
  return [...running, ...attribution.orphans].some(
    ({ operation, members: entries }) =>
      operation !== undefined &&
      operation.command === task.command &&
      getOriginId(operation) !== getOriginId(task) &&
      entries.some((entry) => getCommandLine(entry) === commandLine),
  );
}
