import { type OptionTable, splitNames } from '../command-line.js';

export const OPTIONS: OptionTable = {
  valued: splitNames(`
    -c --config --enable --disable --env --remote --remote-auth-token-env -m --model --local-provider -p --profile -s
    --sandbox -C --cd --add-dir -a --ask-for-approval --thread-source --cyber-access-program --output-schema --color -o
    --output-last-message --base --commit --title --effort --web-search --approvals-reviewer --service-tier
    --reasoning-summary --verbosity`),
  variadic: ['-i', '--image'],
  flags: splitNames(`
    --all --approve-for-me --cloud --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust
    --ephemeral --experimental-json --full-auto -h --help --ignore-rules --ignore-user-config --json --last
    --no-alt-screen --no-daemon --no-read-memories --no-subagents --oss --read-memories --search --skip-git-repo-check
    --strict-config --subagents --trust --uncommitted -V --version --worktree --yolo`),
  commands: ['exec', 'e', 'review'],
};
