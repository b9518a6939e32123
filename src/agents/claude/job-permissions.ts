import { asArray, asRecord, type JsonRecord } from '../../core/json.js';
import type { Argument } from '../command-line.js';
import type { JobObstacles } from '../hook-adapter.js';

/** In these modes a call that no rule matches can still run. */
const PERMISSIVE_MODES = ['bypassPermissions', 'auto'];
const JOB_COMMAND_RULE = /^Bash(?:\((?:stuckwatch(?: job)?[ :]?)?\*\))?$/;
const JOB_TOOL_RULE = /^mcp__stuckwatch(?:__(?:\*|start_job))?$/;

/** `settings` are in order of precedence, highest first. */
export function findJobObstacles(args: Argument[], settings: JsonRecord[]): JobObstacles {
  const options = args.filter((argument) => argument.kind === 'option');
  const hasOption = (...names: string[]): boolean => options.some(({ name }) => names.includes(name));
  const getValues = (...names: string[]): string[] =>
    options.flatMap(({ name, values }) => (names.includes(name) ? values : []));
  const permissions = settings.map((each) => asRecord(each.permissions));
  const getRules = (member: string, ...names: string[]): string[] => [
    ...getValues(...names).flatMap((list) => list.match(/[^\s,(]+(?:\([^)]*\))?/g) ?? []),
    ...permissions.flatMap((each) => asArray(each[member]).map(String)),
  ];
  const mode = getValues('--permission-mode').at(-1) ?? permissions.map(({ defaultMode }) => defaultMode).find(Boolean);
  const canAsk = !hasOption('-p', '--print') || hasOption('--permission-prompt-tool');
  const needsRule = !canAsk && !hasOption('--dangerously-skip-permissions') && !PERMISSIVE_MODES.includes(String(mode));
  const isPermitted = (rule: RegExp): boolean =>
    !getRules('deny', '--disallowedTools', '--disallowed-tools').some((each) => rule.test(each)) &&
    (!needsRule || getRules('allow', '--allowedTools', '--allowed-tools').some((each) => rule.test(each)));
  const isSandboxed =
    settings.map(({ sandbox }) => asRecord(sandbox).enabled).find((value) => value !== undefined) === true;
  return {
    blocksCommands: isSandboxed || !isPermitted(JOB_COMMAND_RULE),
    toolObstacle: isPermitted(JOB_TOOL_RULE)
      ? undefined
      : 'they are not permitted; add `--allowedTools mcp__stuckwatch`',
  };
}
