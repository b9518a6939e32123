import { createReadStream, statSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { analyzeCommand } from '../../analysis/rules/check-command.js';
import { MAX_CHARACTERS } from '../../analysis/shell/syntax/limits.js';
import { quoteShellWord } from '../../analysis/shell/syntax/source.js';
import type { Hazard } from '../../core/findings.js';
import { UsageError } from '../../core/usage-error.js';
import { maskDeep, sanitizeForTerminal, toSingleLine } from '../../output/masking/safe-text.js';
import {
  formatCommandField,
  formatField,
  getPalette,
  supportsColour,
  type TextOptions,
  wrapText,
} from '../../output/report/terminal.js';
import type { Command } from '../command.js';
import { resolveConfig } from '../config.js';
import { RULE_OPTIONS, textOption } from '../rule-options.js';

export const command: Command = {
  register(parser, trailingArgs) {
    parser.command(
      'check [command]',
      'Find what would hang in one shell command, without running it',
      (check) =>
        check
          .positional('command', {
            type: 'string',
            describe: 'The command, in quotes, or a script file; - reads it from stdin',
          })
          // Without this, yargs drops a lone `-`.
          .nargs('command', 1)
          .options({
            format: { ...textOption, choices: ['text', 'json'], default: 'text', describe: 'Output format' },
            background: { type: 'boolean', describe: 'The command will run as a background task' },
            ...RULE_OPTIONS,
          })
          .example("$0 check 'until curl -s localhost:3000; do sleep 1; done'", '')
          .example('$0 check --format json smoke-test.sh', '')
          .epilogue('Exit status: 0 no hazards, 1 hazards, 2 invalid usage or a command that cannot be analysed.'),
      async (args) => {
        const { disable } = await resolveConfig(args);
        const text = await readCommandText(args.command, trailingArgs);
        const { hazards, unknown } = maskDeep(analyzeCommand(text, { disable, background: args.background }));
        if (args.format === 'json') {
          process.stdout.write(`${JSON.stringify({ version: 1, findings: hazards, unknown }, null, 2)}\n`);
        } else if (!unknown) {
          process.stdout.write(
            formatHazards(hazards, { colour: supportsColour(process.stdout), width: process.stdout.columns }),
          );
        }
        if (unknown) throw new UsageError(`not checked. ${toSingleLine(unknown, 300)}`);
        process.exitCode = hazards.length > 0 ? 1 : 0;
      },
    );
  },
};

async function readCommandText(argument: string | undefined, trailingArgs: string[]): Promise<string> {
  if (argument !== undefined && trailingArgs.length > 0)
    throw new UsageError('give the command once: in quotes, or after --');
  // Multiple arguments are an argv that the caller's shell has already unquoted.
  const commandArgument =
    trailingArgs.length > 1 ? trailingArgs.map(quoteShellWord).join(' ') : (trailingArgs[0] ?? argument);
  const readsStdin = commandArgument === '-' || (commandArgument === undefined && !process.stdin.isTTY);
  if (commandArgument !== undefined && !readsStdin && trailingArgs.length <= 1) {
    const script = await readScriptFile(commandArgument);
    if (script !== undefined) return script;
  }
  const text = readsStdin ? await readText(process.stdin) : commandArgument;
  if (!text?.trim()) throw new UsageError("give a command to check, as in: stuckwatch check 'tail -f app.log'");
  return text;
}

/** Returns `undefined` if `path` is a command: a word that names no file, or a program that is not a shell script. */
async function readScriptFile(path: string): Promise<string | undefined> {
  const hasScriptName = /^[^\s;&|<>$`'"]+\.(ba|z|k)?sh$/.test(path);
  let text: string;
  try {
    if (!statSync(path).isFile() && !hasScriptName && !path.startsWith('/dev/fd/')) return undefined;
    text = await readText(createReadStream(path));
  } catch (error) {
    if (!hasScriptName) return undefined;
    throw new UsageError(`cannot read the script ${toSingleLine(path, 300)}: ${(error as NodeJS.ErrnoException).code}`);
  }
  const isOtherProgram = text.includes('\0') || /^#!(?!.*\b(ba|z|k|da|a)?sh\b)/.test(text);
  if (isOtherProgram && hasScriptName) throw new UsageError(`${toSingleLine(path, 300)} is not a UTF-8 shell script`);
  return isOtherProgram ? undefined : text;
}

async function readText(stream: Readable): Promise<string> {
  let text = '';
  for await (const chunk of stream.setEncoding('utf8')) {
    text += chunk;
    if (text.length > MAX_CHARACTERS) return text;
  }
  // A BOM or CR would become part of an adjacent shell keyword.
  return text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
}

function formatHazards(hazards: Hazard[], options: TextOptions): string {
  const palette = getPalette(options);
  if (hazards.length === 0) return `${palette.green('No hazards found.')}\n`;
  const blocks = hazards.map(({ line, column, severity, rule, message, evidence, fix }) => [
    `${line}:${column} ${palette[severity === 'error' ? 'red' : 'yellow'](severity)} ${palette.bold(rule)}`,
    ...wrapText(message, 2, options),
    ...formatCommandField('evidence', evidence, 2, options),
    ...formatField('fix', [fix], 2, options),
  ]);
  // `replacement` fixes all hazards, and is not truncated so that it can be run.
  const replacement = hazards[0]?.replacement;
  if (replacement) blocks.push(['Run this instead:', palette.cyan(sanitizeForTerminal(replacement).trimEnd())]);
  return `${blocks.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}
