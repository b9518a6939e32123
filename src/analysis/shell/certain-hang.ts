import type { AgentShell } from '../../core/agent-shell.js';
import { type Blocker, findBlockers } from './lifetime.js';
import { parseCommand } from './parse-command.js';
import { getTaskName, PACKAGE_MANAGERS } from './programs/endless-pattern.js';
import { getOperands, hasOption, parseList } from './programs/options.js';
import { getPipeReaders } from './streams.js';
import { type Call, collectCalls, getAncestors, isRemote } from './syntax/steps.js';

const MAX_SCRIPT_DEPTH = 4;
const OTHER_PACKAGE = '--prefix -C --dir --cwd -w --workspace --workspaces --filter -F -r --recursive';

/** False if some healthy use of the call ends by itself. With `shell`, a package script is judged by its text. */
export function isCertainlyEndless(hold: Blocker, shell?: AgentShell, depth = 0): boolean {
  if (hold.kind === 'loop') return true;
  const { step: call, endless } = hold;
  if (isProcessSubstitution(call) || (endless.role === 'follower' && hasEarlyExitReader(call))) return false;
  const script = hasOption(call, '--watch --watchAll') ? undefined : findPackageScript(call, shell);
  if (script === undefined) return !(endless.mayEnd ?? endless.isHeuristic);
  const parsed = parseCommand(script);
  if (parsed.kind === 'unknown' || depth >= MAX_SCRIPT_DEPTH) return false;
  const innerShell: AgentShell = {
    variables: {},
    readPackageScript: (directory, name) => shell?.readPackageScript?.(`${call.cwd || '.'}/${directory}`, name),
  };
  // `node server.js` is as certain in a script as on the command line.
  return findBlockers(parsed.root).some((inner) => isCertainlyEndless(inner, innerShell, depth + 1));
}

function findPackageScript(call: Call, shell: AgentShell | undefined): string | undefined {
  if (!parseList(PACKAGE_MANAGERS).includes(call.program) || call.cwd === undefined || isRemote(call)) return undefined;
  if (hasOption(call, OTHER_PACKAGE) || getOperands(call)[0]?.value === 'workspace') return undefined;
  return shell?.readPackageScript?.(call.cwd, getTaskName(call));
}

/** The shell does not wait for `<( … )`. */
const isProcessSubstitution = (call: Call): boolean =>
  getAncestors(call).some((around) => around.kind === 'wrapper' && around.program === '<()');

/** Once such a reader has exited, the next write ends the follower with SIGPIPE. */
const hasEarlyExitReader = (call: Call): boolean =>
  getPipeReaders(call)
    .flatMap((reader) => collectCalls(reader))
    .some(
      (reader) =>
        /^(head|break|exit|p?kill|dd)$/.test(reader.program) ||
        (/^([ef]?grep|rg)$/.test(reader.program) && hasOption(reader, '-m -q -l --max-count --quiet')) ||
        (/^(g?sed|[gm]?awk|perl)$/.test(reader.program) &&
          reader.args.some(({ value }) => /\b(exit|last)\b|(^|[\s/;{\d])[qQ]\s*\d*\s*([;}]|$)/.test(value))),
    );
