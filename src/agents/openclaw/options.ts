import { type OptionTable, splitNames } from '../command-line.js';

/** The options of the root command, `agent` and `agent exec`. */
export const OPTIONS: OptionTable = {
  valued: splitNames(`
    --profile --log-level --container -m --message --message-file -t --to --session-key --session-id --agent --model
    --thinking --verbose --channel --reply-to --reply-channel --reply-account --timeout --cwd --state-dir --config
    --code-mode --fallback`),
  flags: splitNames(`
    -h --help -V --version --dev --no-color --local --deliver --json --isolated --local-model-lean --auth-env-only
    --no-auth-env-only`),
  commands: ['agent'],
};
