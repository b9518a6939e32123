/** Jobs have no interactive user, so these override the caller's values. */
const FORCED_VARIABLES = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GH_PAGER: 'cat',
  MANPAGER: 'cat',
  SYSTEMD_PAGER: 'cat',
  AWS_PAGER: '',
  // `true` leaves the text as it is: a merge keeps its message, and a commit without one fails.
  EDITOR: 'true',
  VISUAL: 'true',
  GIT_EDITOR: 'true',
  GIT_MERGE_AUTOEDIT: 'no',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  GH_PROMPT_DISABLED: '1',
  DEBIAN_FRONTEND: 'noninteractive',
  APT_LISTCHANGES_FRONTEND: 'none',
  COREPACK_ENABLE_DOWNLOAD_PROMPT: '0',
  PIP_NO_INPUT: '1',
  COMPOSER_NO_INTERACTION: '1',
  TF_INPUT: '0',
};

/** The caller's values override these, because they may be intentional. */
const DEFAULT_VARIABLES = {
  GIT_SEQUENCE_EDITOR: 'true',
  SSH_ASKPASS_REQUIRE: 'never',
  npm_config_yes: 'true',
  // Python buffers output to a pipe, so polls would return nothing.
  PYTHONUNBUFFERED: '1',
};

/** Does not set `CI`, which changes build behaviour as well as prompting. */
export function toNonInteractiveEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { ...DEFAULT_VARIABLES, ...env, ...FORCED_VARIABLES };
}
