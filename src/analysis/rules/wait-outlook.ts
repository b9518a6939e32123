import type { AgentShell } from '../../core/agent-shell.js';
import type { CommandFacts, DetachedJob, WaitTarget } from '../../core/command.js';
import { type CommandWork, getCommandFacts, getTaskBound } from '../session/operations.js';
import { computeCommandFacts } from '../shell/command-facts.js';
import { findHangs } from './check-command.js';

/** Commands that start background work without `&`. */
const HANDS_OFF =
  /\b(?:stuckwatch job start|tmux new|screen -\w*d|systemd-run|sbatch|pm2 start|(?:run|up) (?:-d|--detach)\b)/;

/** Whether any of `tasks` can end, judged without a process sample. `pastCommands` may have started a producer. */
export function canAnyTaskEnd(tasks: CommandWork[], pastCommands: string[], shell: AgentShell): boolean {
  const earlierJobs = pastCommands.flatMap(getDetachedJobs);
  return tasks.some((task) => {
    const facts = getCommandFacts(task);
    if (!facts || getTaskBound(task) !== 'none') return true;
    if (facts.lifetime.kind === 'endless') return false;
    const rules = findHangs(task.command ?? '', { background: true, shell }).map(({ rule }) => rule);
    if (rules.includes('self-matching-wait')) return false;
    if (!rules.includes('unbounded-loop')) return true;
    const jobs = [...earlierJobs, ...facts.detached];
    const otherTasks = tasks.flatMap((other) => (other === task ? [] : (getCommandFacts(other) ?? [])));
    return facts.waitsOn.some((target) => hasProducer(target, jobs, [...jobs, ...otherTasks]));
  });
}

const getDetachedJobs = (command: string): DetachedJob[] =>
  HANDS_OFF.test(command)
    ? [{ text: command, lifetime: { kind: 'work' }, writes: [] }]
    : computeCommandFacts(command).detached;

function hasProducer(target: WaitTarget, jobs: DetachedJob[], all: (DetachedJob | CommandFacts)[]): boolean {
  // The loop is still running, so its target process is alive.
  if (target.kind === 'pid' || target.kind === 'pattern') return true;
  // A program writes files that its command does not name, and a server writes its log or opens its port.
  return (
    jobs.some(({ lifetime }) => lifetime.kind !== 'unbounded' && lifetime.kind !== 'endless') ||
    all.some(({ lifetime, writes }) =>
      target.kind === 'file'
        ? writes.includes(target.path)
        : target.kind === 'port' && lifetime.kind === 'endless' && lifetime.role === 'server',
    )
  );
}
