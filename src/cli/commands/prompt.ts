import type { RuleId } from '../../core/findings.js';
import { UsageError } from '../../core/usage-error.js';
import { PROMPT_RULES, type PromptRule, renderPromptRules } from '../../hooks/prompt-rules.js';
import { rankViolatedRules } from '../../hooks/violated-rules.js';
import { toSingleLine } from '../../output/masking/safe-text.js';
import type { Command } from '../command.js';
import { resolveConfig } from '../config.js';
import { printResult } from '../job/print.js';
import { RULE_OPTIONS } from '../rule-options.js';

export const command: Command = {
  register(parser, trailingArgs) {
    parser.command(
      'prompt',
      'Print rules for a system prompt or AGENTS.md',
      (builder) =>
        builder
          // yargs leaves the `-` of `--from -` among the positionals.
          .strict(false)
          .strictOptions()
          .options({
            from: {
              type: 'string',
              array: true,
              describe: 'Only the rules that the runs in these logs or directories violated, by descending loss',
            },
            ...RULE_OPTIONS,
          })
          .example('# Append all rules to AGENTS.md\n$0 prompt >> AGENTS.md', '')
          .example('# Print only the rules that past runs violated\n$0 prompt --from logs/', ''),
      async (args) => {
        const { disable } = await resolveConfig(args);
        const paths = [...args._.slice(1).map(String), ...trailingArgs];
        if (!args.from && paths.length > 0) throw new UsageError('give the logs after --from');
        const rules = args.from ? await scanForViolatedRules([...args.from, ...paths], disable) : PROMPT_RULES;
        printResult(renderPromptRules(disable, rules), {}, (text) => (text ? [text] : []));
      },
    );
  },
};

async function scanForViolatedRules(paths: string[], disable: RuleId[]): Promise<PromptRule[]> {
  if (paths.length === 0) throw new UsageError('--from takes logs or directories');
  const { sessions } = await (await import('../../scan/scan.js')).scan(paths, { disable });
  for (const { file, reason } of sessions.filter(({ unreadable }) => unreadable)) {
    process.stderr.write(`stuckwatch: ${toSingleLine(`${file}: ${reason}`, 1000)}\n`);
    process.exitCode = 2;
  }
  if (!process.exitCode && sessions.every(({ verdict }) => verdict === 'unknown'))
    throw new UsageError('no agent events were recognised in the input');
  const rules = rankViolatedRules(sessions);
  if (rules.length === 0 && !process.exitCode) process.stderr.write('stuckwatch: these runs broke no rule\n');
  return rules;
}
