import { type OptionTable, splitNames } from '../command-line.js';

export const OPTIONS: OptionTable = {
  valued: splitNames(`
    --provider --model --api-key --system-prompt --append-system-prompt --mode --session --session-id --fork
    --session-dir --agent-dir --name -n --models --tools -t --exclude-tools -xt --thinking --extension -e --skill
    --prompt-template --theme --use-theme --export --tui-mode`),
  optional: ['--list-models'],
  flags: splitNames(`
    --print -p --continue -c --resume -r --no-session --no-tools -nt --no-builtin-tools -nbt --no-extensions -ne
    --no-mcp --no-skills -ns --no-prompt-templates -np --no-themes --no-context-files -nc --verbose --approve -a
    --no-approve -na --offline --help -h --version -v`),
};
