import { AGENTS } from '../../agents/index.js';
import { UsageError } from '../../core/usage-error.js';
import { type InstallPlan, planInstall, SCOPES, type Scope } from '../../hooks/install.js';
import type { Command } from '../command.js';
import { printResult } from '../job/print.js';
import { listOption, textOption } from '../rule-options.js';

const INSTALLABLE_AGENTS = AGENTS.flatMap(({ name, title, hookAdapter: { settings } }) =>
  settings ? [{ name, title, settings }] : [],
);
const AGENT_NAMES = INSTALLABLE_AGENTS.map(({ name }) => name).join(', ');

export const command: Command = {
  register(parser) {
    parser.command(
      'install',
      "Add the hooks to an agent's settings",
      (builder) =>
        builder
          .options({
            agent: {
              ...listOption,
              describe: `${AGENT_NAMES}; repeat the option or separate them with commas`,
              defaultDescription: `${INSTALLABLE_AGENTS[0]?.name}; all with --uninstall`,
            },
            scope: {
              ...textOption,
              choices: SCOPES,
              defaultDescription: 'project',
              describe: "Settings to edit: the project's shared file, its local file, or the user's file",
            },
            user: { type: 'boolean', conflicts: 'scope', describe: 'The same as --scope user' },
            mcp: { type: 'boolean', describe: 'Also register the MCP server with the job tools' },
            'dry-run': { type: 'boolean', describe: 'Show the change without making it' },
            uninstall: { type: 'boolean', describe: 'Remove the hooks and the MCP server' },
          })
          .example('# Install for Claude Code, in this project\n$0 install', '')
          .example('# Install for two agents, in all projects\n$0 install --agent claude,codex --scope user', ''),
      ({ agent, user, mcp, dryRun = false, uninstall = false, ...args }) => {
        const scope = (args.scope ?? (user ? 'user' : 'project')) as Scope;
        const project = process.cwd();
        const defaultAgents = uninstall
          ? INSTALLABLE_AGENTS.filter(({ settings }) => settings.getFiles(project, process.env)[scope])
          : INSTALLABLE_AGENTS.slice(0, 1);
        const agents = agent
          ? [...new Set(agent.flatMap((list) => list.split(',')))].map(getInstallableAgent)
          : defaultAgents;
        // All files are read before any is written, so a parse error leaves them all unchanged.
        const plans = agents.flatMap((candidate) => planInstall({ agent: candidate, scope, project, uninstall, mcp }));
        if (!dryRun) for (const plan of plans) plan.apply();
        printResult(plans, {}, () => plans.flatMap((plan) => describePlan(plan, dryRun, uninstall)));
      },
    );
  },
};

function getInstallableAgent(name: string): (typeof INSTALLABLE_AGENTS)[number] {
  const agent = INSTALLABLE_AGENTS.find((candidate) => candidate.name === name);
  if (agent) return agent;
  const hint = AGENTS.some((candidate) => candidate.name === name) ? '; guard it with `stuckwatch run --guard`' : '';
  throw new UsageError(`--agent: hooks can be installed for ${AGENT_NAMES}, not "${name}"${hint}`);
}

/** Prints only stuckwatch's entries, because the rest of a settings file may contain secrets. */
function describePlan(
  { title, subject, file, hasChanges, entries, notices }: InstallPlan,
  dryRun: boolean,
  uninstall: boolean,
): string[] {
  if (!hasChanges)
    return [`${title}: ${uninstall ? 'no hooks of stuckwatch' : 'already installed'} in ${file}`, ...notices];
  if (uninstall) return [`${title}: ${dryRun ? 'would remove' : 'removed'} the ${subject} from ${file}`];
  if (!dryRun) return [`${title}: added the ${subject} to ${file}`, ...notices];
  return [
    `${title}: would add ${subject === 'hooks' ? 'these hooks' : 'this MCP server'} to ${file}`,
    JSON.stringify(entries, undefined, 2),
    ...notices,
  ];
}
