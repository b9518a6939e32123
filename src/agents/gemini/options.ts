import { type OptionTable, splitNames } from '../command-line.js';

export const OPTIONS: OptionTable = {
  valued: splitNames(`
    -m --model -p --prompt -i --prompt-interactive --approval-mode --session-file --session-id --delete-session -o
    --output-format --sandbox-image --proxy --policy --admin-policy --allowed-mcp-server-names --allowed-tools -e
    --extensions --include-directories`),
  optional: splitNames('-r --resume -w --worktree'),
  flags: splitNames(`
    -d --debug --skip-trust -s --sandbox -y --yolo --acp --experimental-acp -l --list-extensions --list-models
    --list-sessions --screen-reader --raw-output --accept-raw-output-risk -v --version -h --help`),
  flagsTakeBooleans: true,
};
