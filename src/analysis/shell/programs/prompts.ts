import type { Call } from '../syntax/steps.js';
import { type CallPattern, CallPatternTable } from './call-pattern.js';
import { getOperands, hasOption } from './options.js';

export interface PromptPattern extends CallPattern {
  /** `question` and `console` read stdin, so a pipe can supply their input. The other kinds require a terminal. */
  kind: 'editor' | 'pager' | 'console' | 'question' | 'dialog';
  fix: string;
  /** The option that suppresses the prompt, inserted after the verb. */
  fixOption?: string;
  /** Variables that turn it off, in order of precedence. */
  disablingVariables?: string;
}

const createPromptFactory =
  (kind: PromptPattern['kind'], defaultFix: string) =>
  (programs: string, overrides: Partial<PromptPattern> = {}): PromptPattern => ({
    programs,
    kind,
    fix: overrides.fixOption
      ? `${kind === 'question' ? 'If every question may be answered unseen, add' : 'Add'} \`${overrides.fixOption}\`.`
      : defaultFix,
    ...overrides,
  });

const defineEditor = createPromptFactory(
  'editor',
  'Write the file with a command that needs no terminal, such as `sed -i` or a here-document.',
);
const definePager = createPromptFactory('pager', 'Use `cat`, `head` or `tail`.');
const defineConsole = createPromptFactory(
  'console',
  'Give it the code or the query: as an argument, in a file, or on standard input.',
);
const defineQuestion = createPromptFactory('question', 'Give the answers as options or on standard input.');
const defineDialog = createPromptFactory(
  'dialog',
  'Use its non-interactive form: options, or a token in the environment.',
);

const GIT_EDITOR_VARIABLES = 'GIT_EDITOR VISUAL EDITOR';
const defineGitEditor = (verbs: string, overrides: Partial<PromptPattern>): PromptPattern =>
  defineEditor('git', {
    verbs,
    disablingVariables: GIT_EDITOR_VARIABLES,
    unless: /core\.editor=|sequence\.editor=/,
    ...overrides,
  });
const MESSAGE_OPTIONS = '-m --message -F --file';
const YES_OPTIONS = '-y --yes --assume-yes --assumeyes';
const isMissingAnyOption =
  (...options: string[]) =>
  (call: Call): boolean =>
    !options.every((names) => hasOption(call, names));

export const PROMPTS = new CallPatternTable<PromptPattern>([
  defineEditor('vi vim nvim view vimdiff ex', { without: '-es -Es -e -s --headless', unless: /[ +|:](w?qa?|x)\b/ }),
  defineEditor(
    'nano pico micro joe mcedit hx helix kak gedit sudoedit vipw sensible-editor editor $EDITOR ${EDITOR} $VISUAL ${EDITOR:-vi} ${EDITOR:-vim} ${EDITOR:-nano}',
  ),
  defineEditor('emacs', { without: '--batch -batch --script --daemon' }),
  defineEditor('code subl', { with: '-w --wait' }),
  defineEditor('visudo', { without: '-c --check', disablingVariables: 'EDITOR VISUAL' }),
  defineEditor('crontab', {
    with: '-e',
    disablingVariables: 'EDITOR VISUAL',
    fix: 'Pipe the new table in: `(crontab -l; echo LINE) | crontab -`.',
  }),
  defineEditor('kubectl oc k', {
    verbs: 'edit',
    disablingVariables: 'KUBE_EDITOR EDITOR',
    fix: 'Use `kubectl patch` or `kubectl apply`.',
  }),
  defineEditor('systemctl ansible-vault virsh', {
    verbs: 'edit',
    without: '--stdin',
    disablingVariables: 'SYSTEMD_EDITOR EDITOR',
  }),
  defineEditor('rails', { verbs: 'credentials:edit', disablingVariables: 'EDITOR VISUAL' }),
  defineGitEditor('commit', {
    with: '--amend',
    without: `${MESSAGE_OPTIONS} --no-edit -C --reuse-message --fixup`,
    fixOption: '--no-edit',
  }),
  defineGitEditor('commit', {
    without: `${MESSAGE_OPTIONS} --no-edit -C --reuse-message --fixup --short --porcelain`,
    fix: 'Give the message, with `-m`.',
  }),
  defineGitEditor('commit merge revert cherry-pick tag config', {
    with: '-e --edit',
    without: '--no-edit',
    fix: 'Leave out `--edit`.',
  }),
  defineGitEditor('tag', {
    with: '-a -s --annotate --sign',
    without: `${MESSAGE_OPTIONS} -l --list -d -v`,
    fix: 'Give the message, with `-m`.',
  }),
  defineGitEditor('rebase', {
    with: '-i --interactive --edit-todo',
    disablingVariables: `GIT_SEQUENCE_EDITOR ${GIT_EDITOR_VARIABLES}`,
    fix: 'Script the list of steps, as in `GIT_SEQUENCE_EDITOR=: git rebase -i --autosquash`.',
  }),
  defineGitEditor('rebase merge', {
    with: '--continue',
    fix: 'Keep the message as it is: put `GIT_EDITOR=true` in front.',
  }),
  defineGitEditor('notes.add notes.edit', { without: `${MESSAGE_OPTIONS} -C`, fix: 'Give the message, with `-m`.' }),
  defineQuestion('git', {
    verbs: 'add checkout reset restore stash commit clean',
    with: '-p --patch -i --interactive',
    unless: /stash (show|list)|commit -i/,
    fix: 'Name the files, or apply a patch with `git apply --cached`.',
  }),
  defineDialog('git', {
    verbs: 'mergetool difftool',
    without: '--tool-help',
    fix: 'Use `git diff`, and edit the files directly.',
  }),
  defineEditor('svn hg', { verbs: 'commit ci', without: `${MESSAGE_OPTIONS} -l`, fix: 'Give the message, with `-m`.' }),
  definePager('less more most'),
  definePager('man', { without: '-P -w -k -f', disablingVariables: 'PAGER MANPAGER', fix: 'Pipe it into `cat`.' }),
  defineDialog('tig lazygit lazydocker ncdu mc ranger nmtui alsamixer raspi-config'),
  defineDialog('make', { operand: /^(menuconfig|nconfig)$/ }),

  defineConsole(
    'python pypy node nodejs ruby php lua luajit irb pry ipython bpython ghci iex erl R julia scala jshell clj deno bc ts-node',
    { only: /^-[iaqlu]$/ },
  ),
  defineConsole('python', { with: '-i', when: (call) => call.args[0]?.value === '-i' }),
  defineConsole('bash sh zsh fish', { only: /^(-[il]+|--login)$/ }),
  defineConsole('psql', { without: '-c --command -f --file -l --list -V', fix: 'Give the query, with `-c`.' }),
  defineConsole('mysql mariadb', { without: '-e --execute -V', fix: 'Give the query, with `-e`.' }),
  defineDialog('mysql mariadb mysqldump mysqladmin', {
    with: '-p --password',
    when: (call) => call.args.some(({ value }) => value === '-p' || value === '--password'),
    fix: 'Put the password in an option file, and name it with `--defaults-extra-file`.',
  }),
  defineConsole('sqlite3 duckdb', { maxOperands: 1, without: '-c -s' }),
  defineConsole('redis-cli valkey-cli', {
    maxOperands: 0,
    without: '--scan --bigkeys --pipe --eval --rdb --stat --latency --cluster --memkeys',
  }),
  defineConsole('mongosh mongo', {
    without: '--eval --file -f',
    unless: /\.js\b/,
    fix: 'Give the query, with `--eval`.',
  }),
  defineConsole('rails', { verbs: 'console c dbconsole db', fix: 'Use `rails runner CODE`.' }),
  defineConsole('python manage.py django-admin flask php artisan', {
    operand: /^(shell|shell_plus|dbshell|tinker)$/,
    without: '-c --command --execute',
  }),
  defineConsole('poetry pipenv hatch nix adb', { verbs: 'shell', maxOperands: 0 }),
  defineConsole('gdb lldb', { without: '-batch --batch -b', unless: /\b(quit|q)\b/, fixOption: '--batch' }),
  defineConsole('pdb ipdb'),
  defineConsole('pytest', { with: '--trace', fix: 'Leave out `--trace`.' }),
  defineQuestion('pytest', { with: '--pdb', fix: 'Leave out `--pdb`.' }),
  defineConsole('ssh', {
    maxOperands: 1,
    without: '-N -f -T -O -G -V -Q -W',
    fix: 'Give the command to run: `ssh -o BatchMode=yes HOST COMMAND`.',
  }),
  defineConsole('telnet ftp sftp', { without: '-b' }),
  defineConsole('docker podman', {
    verbs: 'run',
    with: '-it -ti',
    without: '-d',
    operand: /^(ubuntu|debian|alpine|fedora|busybox|node|python)(:|$)/,
    maxOperands: 1,
  }),
  defineConsole('su', { without: '-c --command' }),
  defineConsole('sudo', { with: '-i -s', maxOperands: 0 }),
  defineDialog('tmux', {
    verbs: 'attach attach-session a new new-session',
    without: '-d',
    fix: 'Start it detached, with `-d`, and read it with `tmux capture-pane -p`.',
  }),
  defineDialog('screen', { with: '-r -x', fix: 'Read the session with `screen -X hardcopy`.' }),

  defineQuestion('read', { without: '-t -u', fix: 'Take the value from a variable or an argument.' }),
  defineQuestion('rm cp mv', { with: '-i --interactive', without: '-f', fix: 'Leave out `-i`.' }),
  defineQuestion('apt apt-get aptitude', {
    verbs: 'install remove purge upgrade dist-upgrade full-upgrade autoremove build-dep',
    without: `${YES_OPTIONS} -qq -s --simulate --assume-no --print-uris`,
    fixOption: '-y',
  }),
  defineQuestion('add-apt-repository apt-add-repository', { without: YES_OPTIONS, fixOption: '-y' }),
  defineQuestion('yum dnf microdnf zypper', {
    verbs: 'install remove erase update upgrade groupinstall autoremove in',
    without: `${YES_OPTIONS} -n --non-interactive --assumeno`,
    fixOption: '-y',
  }),
  defineQuestion('pacman yay', {
    with: '-S -R -U',
    without: '--noconfirm -i -l',
    unless: /-Sy$|-Ss/,
    fixOption: '--noconfirm',
  }),
  defineQuestion('conda mamba micromamba', {
    verbs: 'install create remove update uninstall clean env.remove',
    without: YES_OPTIONS,
    disablingVariables: 'CONDA_ALWAYS_YES',
    fixOption: '-y',
  }),
  defineQuestion('pip', { verbs: 'uninstall', without: YES_OPTIONS, fixOption: '-y' }),
  defineQuestion('npm', { verbs: 'init', maxOperands: 0, without: `${YES_OPTIONS} -f --force`, fixOption: '-y' }),
  defineQuestion('yarn bun', { verbs: 'init', without: `${YES_OPTIONS} -2`, fixOption: '-y' }),
  defineQuestion('poetry composer pdm', {
    verbs: 'init',
    without: '-n --no-interaction --non-interactive',
    fixOption: '-n',
  }),
  defineDialog('npm pnpm yarn bun', {
    verbs: 'create init',
    operand: /^(vite|next-app|vue|svelte|astro|nuxt|remix|playwright|@eslint\/config)(@|$)/,
    without: `${YES_OPTIONS} --template -t --default --ts --typescript --js --quiet --no-interactive`,
    fix: 'Give the choices as options, such as `--template` or `--yes`.',
  }),
  defineDialog('create-next-app create-vite create-vue create-astro create-remix create-t3-app', {
    without: `${YES_OPTIONS} --template -t --default --ts --typescript --js --example --CI`,
    fix: 'Give the choices as options, such as `--template` or `--yes`.',
  }),
  defineDialog('eslint jest', { with: '--init' }),
  defineDialog('shadcn shadcn-ui firebase amplify eb', { verbs: 'init', without: `${YES_OPTIONS} -d --defaults -p` }),
  defineDialog('yarn pnpm', { verbs: 'upgrade-interactive approve-builds', without: '--all' }),
  defineQuestion('cookiecutter', { without: '--no-input --replay', fixOption: '--no-input' }),
  defineQuestion('terraform tofu terragrunt', {
    verbs: 'apply destroy',
    maxOperands: 0,
    without: '-auto-approve --auto-approve -input=false',
    fix: 'Save a plan with `plan -out=FILE`, review it, then `apply FILE`.',
  }),
  defineQuestion('pulumi', {
    verbs: 'up destroy',
    without: `${YES_OPTIONS} -f --non-interactive`,
    fix: 'Review `pulumi preview`, then add `--yes`.',
  }),
  defineQuestion('docker podman', {
    verbs: 'system.prune image.prune volume.prune container.prune network.prune builder.prune',
    without: '-f --force',
    fix: 'If all that it would remove may go, add `-f`.',
  }),
  defineDialog('docker podman helm', {
    verbs: 'login registry.login',
    without: '-p --password --password-stdin',
    fix: 'Pipe the token into `--password-stdin`.',
  }),
  defineDialog('npm yarn pnpm', { verbs: 'login adduser' }),
  defineDialog('gh glab', {
    verbs: 'auth.login',
    without: '--with-token --token --stdin',
    fix: 'Set `GH_TOKEN`, or pipe the token into `--with-token`.',
  }),
  defineDialog('gh', {
    verbs: 'pr.create issue.create',
    without: '--fill -f --fill-first --fill-verbose --web -w',
    when: isMissingAnyOption('-t --title', '-b --body -F --body-file'),
    fix: 'Give both `--title` and `--body`.',
  }),
  defineDialog('gh', {
    verbs: 'pr.merge',
    without: '-m --merge -s --squash -r --rebase --auto --disable-auto',
    fix: 'Name the method: `--merge`, `--squash` or `--rebase`.',
  }),
  defineQuestion('aws', {
    verbs: 'configure configure.sso sso.login',
    maxOperands: 0,
    fix: 'Use `aws configure set`, or variables in the environment.',
  }),
  defineDialog('gcloud', { verbs: 'init auth.login auth.application-default.login', without: '--cred-file' }),
  defineDialog('az heroku vercel netlify firebase wrangler fly flyctl huggingface-cli wandb terraform', {
    verbs: 'login auth.login',
    maxOperands: 0,
    without: '--service-principal --identity --token -p',
  }),
  defineQuestion('python manage.py django-admin', {
    operand: /^(createsuperuser|changepassword|flush)$/,
    without: '--noinput --no-input',
    fix: 'Add `--noinput`, and give the values as options or variables.',
  }),
  defineDialog('ssh-keygen', {
    without: '-l -y -R -F -A -e -i -H -Y -s -L',
    when: isMissingAnyOption('-N', '-f'),
    fix: "Give the file and the passphrase: `-f FILE -N ''`.",
  }),
  defineQuestion('openssl', {
    verbs: 'req',
    with: '-new -newkey -x509',
    without: '-subj -batch -config',
    fix: "Give the subject, as in `-subj '/CN=localhost'`.",
  }),
  defineQuestion('gpg', {
    with: '--gen-key --full-generate-key --full-gen-key --generate-key --edit-key',
    without: '--batch',
  }),
  defineQuestion('passwd', { without: '-d -l -u -S -e --stdin', fix: 'Pipe `USER:PASSWORD` into `chpasswd`.' }),
  defineQuestion('adduser', {
    maxOperands: 1,
    without: '--disabled-password --disabled-login --system -D -S',
    fix: "Add `--disabled-password --gecos ''`.",
  }),
  defineDialog('dpkg-reconfigure', {
    without: '-f --frontend',
    disablingVariables: 'DEBIAN_FRONTEND',
    fixOption: '-f noninteractive',
  }),
  defineQuestion('mysql_secure_installation'),
  defineDialog('changeset', { maxOperands: 0, without: '--empty', fix: 'Write the file in `.changeset/` directly.' }),
  defineDialog('cz git-cz fzf'),
  defineDialog('gh', {
    verbs: 'repo.create',
    without: '--public --private --internal',
    fix: 'Name the repository and its visibility.',
  }),
  defineDialog('prisma', {
    verbs: 'migrate.reset',
    without: '-f --force',
    fix: 'If all the data may go, add `--force`.',
  }),
  defineDialog('prisma', {
    verbs: 'migrate.dev',
    without: '-n --name',
    fix: 'Name the migration with `--name`, or use `migrate deploy`.',
  }),
  defineDialog('sam', { verbs: 'deploy', with: '-g --guided' }),
  defineDialog('ansible ansible-playbook', { with: '-K -k --ask-become-pass --ask-pass --ask-vault-pass' }),
  defineDialog('psql pg_dump', { with: '-W --password', fix: 'Put the password in `PGPASSWORD` or `~/.pgpass`.' }),
  defineQuestion('fdisk', { without: '-l', when: (call) => getOperands(call).length > 0 }),
]);
