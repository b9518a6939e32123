import type { AgentShell } from '../../core/agent-shell.js';
import { getBlocker, getEnclosingJob } from '../shell/lifetime.js';
import { getOperands, hasOption } from '../shell/programs/options.js';
import { PROMPTS, type PromptPattern } from '../shell/programs/prompts.js';
import { getAwaitedOutputs, getPipeReaders, getStdinSource } from '../shell/streams.js';
import { createAppendEdit } from '../shell/syntax/source.js';
import { type Call, getAncestors, getOutermostWrapper, isRemote } from '../shell/syntax/steps.js';
import type { RuleViolation, ShellRule } from './shell-rule.js';

const PROMPT_DESCRIPTIONS: Record<PromptPattern['kind'], string> = {
  editor: 'opens an editor',
  pager: 'opens a pager',
  console: 'opens an interactive console',
  question: 'asks a question',
  dialog: 'asks for input at the terminal',
};

const INTERACTIVE_PROGRAM = /^(\S*\/)?(vi|n?vim|nano|emacs|less|code)\b/;

export const interactivePromptRule: ShellRule = {
  id: 'interactive-prompt',
  severity: 'warning',
  check: ({ steps, shell }) =>
    steps.flatMap((call): RuleViolation[] => {
      if (call.kind === 'loop' && call.keyword === 'select' && !getStdinSource(call) && (!shell || shell.hasOpenStdin))
        return [
          { range: call, message: formatMessage('question'), fix: 'Take the choice from a variable or an argument.' },
        ];
      const prompt = call.kind === 'call' ? PROMPTS.find(call) : undefined;
      if (call.kind !== 'call' || !prompt || isPromptAvoided(call, prompt) || getBlocker(call)) return [];
      if (shell && !blocksWithoutTerminal(call, prompt, shell)) return [];
      const verb = (prompt.verbs ? getOperands(call)[0] : call.name) ?? call;
      return [
        {
          range: getOutermostWrapper(call),
          message: formatMessage(prompt.kind),
          fix: prompt.fix,
          // Any other option would answer a question on the user's behalf.
          edits:
            prompt.fixOption && prompt.kind === 'editor' ? [createAppendEdit(verb, ` ${prompt.fixOption}`)] : undefined,
        },
      ];
    }),
};

const formatMessage = (kind: PromptPattern['kind']): string =>
  `This ${PROMPT_DESCRIPTIONS[kind]}, and nobody is there to answer: it waits for ever, or fails.`;

function isPromptAvoided(call: Call, { kind, disablingVariables }: PromptPattern): boolean {
  const variableValues = disablingVariables?.split(' ').flatMap((name) => call.environment.get(name) ?? []) ?? [];
  if (variableValues.some((value) => !INTERACTIVE_PROGRAM.test(value))) return true;
  if (
    getAncestors(call).some((ancestor) => ancestor.kind === 'wrapper' && ancestor.program === 'sshpass') &&
    kind === 'dialog'
  )
    return true;
  if (kind === 'pager') return getPipeReaders(call).length > 0 || !getAwaitedOutputs(call).includes(1);
  // A job's standard input is /dev/null.
  return kind !== 'editor' && (getStdinSource(call) !== undefined || getEnclosingJob(call) !== undefined);
}

/** Without a terminal a pager copies its input, a dialog fails or takes its defaults, and a read of /dev/null ends. */
function blocksWithoutTerminal(call: Call, { kind, disablingVariables }: PromptPattern, shell: AgentShell): boolean {
  if (isRemote(call)) return false;
  // Whether a program asks its question depends on the state of the machine. `read` always does.
  const readsStdin = call.program === 'read' || (kind === 'console' && call.args.every(({ isKnown }) => isKnown));
  if (kind !== 'editor') return shell.hasOpenStdin === true && readsStdin;
  // An editor that is called by name can be driven by a script, in its options or on stdin.
  if (!disablingVariables) return !getStdinSource(call) && !hasOption(call, '-c -S --cmd --eval');
  const getVariable = (name: string): string | undefined => call.environment.get(name) ?? shell.variables[name];
  const editor = disablingVariables.split(' ').map(getVariable).find(Boolean);
  // Git does not fall back to vi on a dumb terminal.
  return editor ? INTERACTIVE_PROGRAM.test(editor) : !(call.program === 'git' && getVariable('TERM') === 'dumb');
}
