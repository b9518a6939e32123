import { type OptionTable, splitNames } from '../command-line.js';

export const OPTIONS: OptionTable = {
  valued: splitNames(`
    --advisor --agent --agents --append-subagent-system-prompt --append-system-prompt --append-system-prompt-file
    --autocompact --debug-file --effort --environment --fallback-model --input-format --json-schema --managed-settings
    --max-budget-usd --max-thinking-tokens --max-turns --model -n --name --output-format --permission-mode
    --permission-prompt-tool --permission-prompts --plugin-dir --plugin-url --remote-control-session-name-prefix
    --resume-session-at --session-id --setting-sources --settings --system-prompt --system-prompt-file
    --system-prompt-snapshot --task-budget --teammate-mode --thinking --thinking-display`),
  optional: splitNames(
    '-d --debug --cloud --from-pr --prompt-suggestions --remote-control -r --resume --teleport -w --worktree',
  ),
  variadic: splitNames(`
    --add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file --mcp-config --tools`),
  flags: splitNames(`
    --allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --bg --background --bare --brief
    --chrome -c --continue --dangerously-skip-permissions --desktop --disable-slash-commands
    --exclude-dynamic-system-prompt-sections --fork-session --forward-subagent-text -h --help --ide
    --include-hook-events --include-partial-messages --no-chrome --no-session-persistence -p --print
    --replay-user-messages --restricted --safe-mode --strict-mcp-config --tmux --verbose -v --version`),
};
