import type { Call } from '../syntax/steps.js';
import {
  COMPOSE,
  CONTAINERS,
  createTaskPattern,
  type EndlessPattern,
  KUBECTL,
  PACKAGE_MANAGERS,
} from './endless-pattern.js';
import { getOperands, hasOption } from './options.js';
import { getSleepMs } from './sleep.js';

const defineFollower = (programs: string, overrides: Partial<EndlessPattern> = {}): EndlessPattern => ({
  programs,
  role: 'follower',
  ...overrides,
});

const WATCH_OPTION = '--watch';
const WATCH_SCRIPT = /^(watch([:_-].*)?|.*[:_-]watch)$/;
const RUN_ONCE_ADVICE = 'Run it once, without watch mode.';
const ONE_SAMPLE = 'Take one sample, with `top -b -n 1`.';
const NO_FOLLOW_ADVICE = 'Read what is there now, without following.';

const hasFollowOptionAfter =
  (verb: string) =>
  (call: Call): boolean =>
    hasOption(
      { program: call.program, args: call.args.slice(call.args.findIndex(({ value }) => value === verb)) },
      '-f --follow',
    );
const isCiMode = (call: Call): boolean => ['true', '1'].includes(call.environment.get('CI') ?? '');
const hasIntervalWithoutCount = (call: Call): boolean =>
  getOperands(call).filter(({ value, isKnown }) => !isKnown || /^\d+$/.test(value)).length === 1;

const isScriptOption = (call: Call): boolean => call.args[0] === getOperands(call)[0];

/** Commands that follow a source until they are stopped. */
export const FOLLOWERS: EndlessPattern[] = [
  // Logs, events and metrics.
  defineFollower('tail gtail', {
    with: '-f -F --follow',
    without: '--pid',
    alternative: 'Read the end once, with `tail -n 100 FILE`.',
  }),
  defineFollower(
    'tailf multitail stern kubetail lnav entr watchexec reflex modd chokidar onchange ptw pytest-watch pytest-watcher watchmedo watchfiles cargo-watch bacon guard tsc-watch',
    { without: '--no-follow -z --list-jobs', unless: /^(init|list|show)$/ },
  ),
  defineFollower('journalctl', {
    with: '-f --follow',
    alternative: 'Read the end once, with `journalctl -n 100 --no-pager`.',
  }),
  defineFollower('dmesg', { with: '-w -W --follow' }),
  defineFollower('watch', {
    without: '-g --chgexit -e --errexit -q --equexit',
    alternative: 'Run the command once, without `watch`.',
  }),
  defineFollower('sleep', { operand: /^inf(inity)?$|^\d{7,}/i, when: (call) => getSleepMs(call) >= 9_999_999_000 }),
  defineFollower('sleep', { operand: /^\d{5,}/, when: (call) => getSleepMs(call) >= 99_999_000, isHeuristic: true }),
  defineFollower('yes', { writesContinuously: true }),
  defineFollower('cat od xxd base64', {
    operand: /^\/dev\/(zero|u?random)$/,
    without: '-N -l --read-bytes',
    writesContinuously: true,
  }),
  defineFollower('ping ping6', {
    without: '-c -w -o -t --count',
    unless: /(^| )-n \d+ /,
    writesContinuously: true,
    alternative: 'Give it a count, as in `ping -c 3`.',
  }),
  defineFollower('mtr', { without: '-r --report --report-wide --report-cycles -c -w -j --json --csv --xml' }),
  defineFollower('top iotop', {
    with: '-b',
    without: '-n -l --iter',
    writesContinuously: true,
    alternative: ONE_SAMPLE,
  }),
  // These exit without a terminal, or take a count.
  defineFollower('top iotop', {
    without: '-n -l --iter',
    writesContinuously: true,
    mayEnd: true,
    alternative: ONE_SAMPLE,
  }),
  defineFollower('htop btop atop glances nvtop iftop nload nethogs k9s dstat', { mayEnd: true }),
  defineFollower('vmstat iostat mpstat pidstat sar', {
    operand: /^\d+$/,
    when: hasIntervalWithoutCount,
    unless: /(^| )-f /,
    writesContinuously: true,
    alternative: 'Add a count after the interval.',
  }),
  defineFollower('free', { with: '-s', without: '-c', writesContinuously: true }),
  defineFollower('nvidia-smi', { with: '-l --loop -lms', writesContinuously: true }),
  defineFollower('nvidia-smi', { verbs: 'dmon pmon', without: '-c', writesContinuously: true }),
  defineFollower('tcpdump tshark ngrep', {
    without: '-c -r -D -a -W -L -d -G -I --list-interfaces',
    alternative: 'Give it a count, with `-c 100`.',
  }),
  defineFollower('inotifywait', { with: '-m --monitor', without: '-t --timeout' }),
  defineFollower('fswatch', { without: '-1 --one-event' }),
  defineFollower('udevadm ip nmcli gdbus', { verbs: 'monitor' }),
  defineFollower('dbus-monitor'),
  defineFollower('adb', {
    verbs: 'logcat',
    without: '-d -c -t -m -g -G -L --dump --clear --max-count',
    alternative: 'Dump the log once, with `adb logcat -d`.',
  }),
  defineFollower('log', { verbs: 'stream', without: '--timeout' }),
  defineFollower(CONTAINERS, {
    verbs: 'logs container.logs service.logs compose.logs',
    with: '-f --follow',
    without: '--until',
    when: hasFollowOptionAfter('logs'),
    // A container's log ends when the container exits.
    mayEnd: true,
    alternative: 'Read the end once, with `logs --tail 100`.',
  }),
  defineFollower(COMPOSE, {
    verbs: 'logs',
    with: '-f --follow',
    when: hasFollowOptionAfter('logs'),
    mayEnd: true,
    alternative: 'Read the end once, with `logs --tail 100`.',
  }),
  defineFollower(CONTAINERS, {
    verbs: 'stats compose.stats',
    without: '--no-stream',
    writesContinuously: true,
    alternative: 'Add `--no-stream`.',
  }),
  defineFollower(CONTAINERS, { verbs: 'events system.events compose.events compose.watch', without: '--until' }),
  defineFollower(CONTAINERS, { verbs: 'attach', mayEnd: true }),
  defineFollower(KUBECTL, {
    verbs: 'logs',
    with: '-f --follow',
    unless: /\bjobs?\//,
    mayEnd: true,
    alternative: 'Read the end once, with `--tail=100`.',
  }),
  defineFollower(KUBECTL, {
    verbs: 'get events',
    with: '-w --watch --watch-only',
    without: '--request-timeout',
    alternative: 'Use `kubectl wait --for=… --timeout=120s`.',
  }),
  defineFollower('pm2', { verbs: 'logs log monit', without: '--nostream', alternative: 'Add `--nostream`.' }),
  defineFollower('heroku', { verbs: 'logs', with: '-t --tail', alternative: NO_FOLLOW_ADVICE }),
  defineFollower('fly flyctl', { verbs: 'logs', without: '-n --no-tail', alternative: 'Add `--no-tail`.' }),
  defineFollower('sam serverless sls', { operand: /^logs$/, with: '-t --tail', alternative: NO_FOLLOW_ADVICE }),
  defineFollower('aws supervisorctl minikube', {
    operand: /^(logs|tail)$/,
    with: '--follow -f',
    alternative: NO_FOLLOW_ADVICE,
  }),
  defineFollower('az vercel nomad argocd doctl', {
    operand: /^logs?$/,
    with: '--follow -f',
    mayEnd: true,
    alternative: NO_FOLLOW_ADVICE,
  }),
  defineFollower('gcloud az', { operand: /^tail$/, unless: /builds/ }),
  defineFollower('wrangler', { verbs: 'tail' }),
  defineFollower('redis-cli valkey-cli', { verbs: 'monitor subscribe psubscribe MONITOR SUBSCRIBE PSUBSCRIBE' }),
  defineFollower('redis-cli valkey-cli', { with: '--stat' }),
  defineFollower('redis-cli valkey-cli', { with: '--latency', mayEnd: true }),
  defineFollower('kafka-console-consumer kafka-console-consumer.sh', { without: '--max-messages --timeout-ms' }),
  defineFollower('kcat kafkacat', { with: '-C', without: '-e -c' }),
  defineFollower('mosquitto_sub', { without: '-C -W -E --retained-only' }),
  defineFollower('nats', { verbs: 'sub subscribe', without: '--count' }),
  defineFollower('rostopic ros2', { verbs: 'echo hz topic.echo topic.hz', without: '-n --once' }),

  // Watch modes.
  // These stop watching when stdin closes.
  defineFollower('esbuild postcss tailwindcss tailwind cli', {
    with: `-w ${WATCH_OPTION}`,
    mayEnd: true,
    alternative: RUN_ONCE_ADVICE,
  }),
  // After the script's name, the option belongs to the script.
  defineFollower('node nodejs', {
    with: WATCH_OPTION,
    when: isScriptOption,
    mayEnd: true,
    alternative: RUN_ONCE_ADVICE,
  }),
  defineFollower('tsc vue-tsc webpack rollup babel sass mocha ava swc pug coffee', {
    with: `-w ${WATCH_OPTION}`,
    alternative: RUN_ONCE_ADVICE,
  }),
  defineFollower('jest vitest react-scripts', { with: `${WATCH_OPTION} --watchAll`, alternative: RUN_ONCE_ADVICE }),
  defineFollower(
    'esbuild tsup tsdown vite rspack node nodejs tsx deno bun ng nx nest mdbook jekyll hugo graphql-codegen prisma tsoa relay-compiler dune stack mix sphinx-build zig forge swift flutter eleventy',
    { with: `${WATCH_OPTION} --file-watch --watch-path`, alternative: RUN_ONCE_ADVICE },
  ),
  defineFollower(PACKAGE_MANAGERS, { with: `${WATCH_OPTION} --watchAll`, alternative: RUN_ONCE_ADVICE }),
  defineFollower(`${PACKAGE_MANAGERS} make just task deno composer turbo`, {
    ...createTaskPattern(WATCH_SCRIPT),
    alternative: RUN_ONCE_ADVICE,
  }),
  defineFollower('tsx cargo dotnet vitest parcel gulp grunt webpack mdbook trunk typst sam cdk', {
    verbs: 'watch',
    alternative: RUN_ONCE_ADVICE,
  }),
  defineFollower('dart flutter', { operand: /^watch$/, alternative: RUN_ONCE_ADVICE }),
  defineFollower('mix', { operand: /^test\.watch$/, alternative: RUN_ONCE_ADVICE }),
  defineFollower('gradle gradlew', { with: '-t --continuous', alternative: RUN_ONCE_ADVICE }),
  defineFollower('sbt', { operand: /^~/, alternative: RUN_ONCE_ADVICE }),
  defineFollower('latexmk', { with: '-pvc', alternative: RUN_ONCE_ADVICE }),
  defineFollower('pytest', { with: '--looponfail', alternative: RUN_ONCE_ADVICE }),
  defineFollower('ng', {
    verbs: 'test',
    without: '--watch=false --no-watch',
    isHeuristic: true,
    alternative: 'Add `--watch=false`.',
  }),
  defineFollower('karma', {
    verbs: 'start',
    without: '--single-run',
    isHeuristic: true,
    alternative: 'Add `--single-run`.',
  }),
  defineFollower('react-scripts craco', {
    verbs: 'test',
    without: '--watchAll=false',
    when: (call) => !isCiMode(call),
    isHeuristic: true,
    alternative: 'Set `CI=true`.',
  }),
  defineFollower('bun', { with: '--hot' }),
  defineFollower('less', { operand: /^\+F$/, mayEnd: true, alternative: NO_FOLLOW_ADVICE }),
];
