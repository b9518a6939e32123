import { type OptionTable, splitNames } from '../command-line.js';

export const OPTIONS: OptionTable = {
  valued: splitNames(`
    --log-level --command -s --session -m --model --agent --format --title --attach -p --password -u --username --dir
    --port --hostname --variant --prompt --mdns-domain --replay-limit`),
  variadic: splitNames('-f --file --cors'),
  flags: splitNames(`
    -h --help -v --version --print-logs --pure -c --continue --fork --thinking -i --interactive --auto --mdns --mini
    --no-replay --share --dangerously-skip-permissions`),
  flagsTakeBooleans: true,
  commands: ['run'],
};
