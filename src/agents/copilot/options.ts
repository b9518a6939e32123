import { type OptionTable, splitNames } from '../command-line.js';

export const OPTIONS: OptionTable = {
  valued: splitNames(`
    -i --interactive -p --prompt --model --reasoning-effort --context --auto-tier --agent -n --name --session-id -C
    --log-dir --extension-sdk-path --log-level --stream --output-format --add-dir --attachment --disable-mcp-server
    --add-github-mcp-toolset --add-github-mcp-tool --plugin-dir --additional-mcp-config --mcp-github-auth
    --max-autopilot-continues --mode --environment-host --environment-compute-id --dynamic-retrieval
    --enable-mcp-server --max-ai-credits --usage-output-file --config-dir`),
  optional: splitNames('-r --resume --connect --share --bash-env --mouse'),
  variadic: splitNames(`
    --allow-tool --deny-tool --available-tools --excluded-tools --secret-env-vars --allow-url --deny-url`),
  flags: splitNames(`
    -v --version -h --help --fleet --trust-folder -s --silent --disable-client-telemetry --enable-memory --continue
    --allow-all-tools --allow-all-paths --disallow-temp-dir --banner --screen-reader --plain-diff --share-gist
    --disable-builtin-mcps --enable-all-github-mcp-tools --allow-all-mcp-server-instructions --allow-all-urls
    --allow-all --yolo --autopilot --plan --experimental --acp --remote --remote-export --assisted-approval
    --no-custom-instructions --no-auto-update --no-ask-user --no-color --no-experimental --no-bash-env --no-mouse
    --no-remote --no-remote-export --no-eager-powershell-resolution`),
};
