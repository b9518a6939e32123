import { getBaseName } from '../syntax/paths.js';
import type { Call } from '../syntax/steps.js';
import { type CallPattern, getOperandValues } from './call-pattern.js';
import {
  COMPOSE,
  CONTAINERS,
  createTaskPattern,
  type EndlessPattern,
  KUBECTL,
  PACKAGE_MANAGERS,
} from './endless-pattern.js';
import { getOptionValues, hasOption } from './options.js';

const defineServer = (programs: string, overrides: Partial<EndlessPattern> = {}): EndlessPattern => ({
  programs,
  role: 'server',
  ...overrides,
});

const FINITE_WORDS =
  'build|test|check|lint|stop|down|kill|setup|install|reset|seed|migrate|clean|generate|init|deploy|status|once|ci|detached|bg|daemon|logs|deps|db|up|bundle|compile|push|types|typecheck';
const SERVER_SCRIPT = new RegExp(
  `^(?!.*[:_-](${FINITE_WORDS})\\b)((dev|develop|serve|server|preview|storybook|runserver|devserver)([:_-].*)?|(?!(${FINITE_WORDS}|prisma|release|publish)[:_-])[\\w-]+[:_-](dev|serve|preview|start))$`,
);
const KNOWN_SERVER_SCRIPT = /^(dev|develop|serve|server|preview|storybook)$/;
const START_SCRIPT = new RegExp(`^(?!.*[:_-](${FINITE_WORDS})\\b)start([:_-].*)?$`);
/** `server.js`, `api_server.py`, `./cmd/server`; not `test_server.py` or `server.test.js`. */
export const SERVER_FILE =
  /(^|\/)(?!(test|check|stop|kill|build|setup|install|restart|deploy|update|gen|fix|verify|patch)[^/]*$)([\w-]*[_-])?(server|serve|devserver|webserver)(\.(m?js|cjs|ts|py|rb|go|php|exs|jar|dll)|\/(main\.go|index\.[jt]s)?)?$/i;

const ONE_SHOT_SERVICE =
  /(^|[_-])(migrat\w+|seed\w*|init|setup|build(er)?|tests?|e2e|lint|job|backup|flyway|liquibase)$/;

const INTERPRETERS = 'node nodejs tsx ts-node bun deno python pypy ruby php go dotnet elixir';
const NON_RUN_OPTIONS = '--check -c --test -l -e -p';
const DETACH_OPTIONS = '-d --detach';
const SERVER_IMAGE =
  /^(docker\.io\/)?(library\/|bitnami\/)?(postgres|postgis\/postgis|mysql|mariadb|redis|valkey\/valkey|mongo|nginx|httpd|caddy|traefik|memcached|rabbitmq|elasticsearch|minio\/minio|localstack\/localstack|grafana\/grafana|prom\/prometheus|registry)(:|$)/;

const matchFirstOperand = (pattern: RegExp): Partial<CallPattern> => ({
  operand: pattern,
  when: (call) => pattern.test(getOperandValues(call).find((word) => word !== 'run') ?? ''),
});

/** `up` ends when its services have exited, and a service or file that is selected by name may be a one-shot job. */
function createComposeUsages(programs: string, verbs: string): EndlessPattern[] {
  const overrides = {
    verbs,
    without: `${DETACH_OPTIONS} --wait --abort-on-container-exit --abort-on-container-failure --exit-code-from --no-start`,
    isHeuristic: true,
    alternative: 'Use `up -d --wait`.',
  };
  const hasOnlyJobs = (call: Call): boolean => {
    const services = getOperandValues(call).slice(verbs.split('.').length);
    return services.length > 0 && services.every((service) => ONE_SHOT_SERVICE.test(service));
  };
  return [
    defineServer(programs, { ...overrides, maxOperands: 0, unless: /(^| )(-f|--file|--profile)\b/, mayEnd: false }),
    defineServer(programs, { ...overrides, when: (call) => !hasOnlyJobs(call) }),
  ];
}

/** Commands that serve until they are stopped. */
export const SERVERS: EndlessPattern[] = [
  // JavaScript.
  defineServer(`${PACKAGE_MANAGERS} deno turbo lerna`, createTaskPattern(KNOWN_SERVER_SCRIPT)),
  defineServer(`${PACKAGE_MANAGERS} deno turbo lerna`, { ...createTaskPattern(SERVER_SCRIPT), isHeuristic: true }),
  defineServer('concurrently npm-run-all run-p', {
    operand: /\b(dev|watch|serve|start)\b/,
    without: '-k --kill-others -r --race',
    isHeuristic: true,
  }),
  defineServer(PACKAGE_MANAGERS, {
    ...createTaskPattern(/^start$/),
    maxOperands: 2,
    unless: /(^| )-- /,
    isHeuristic: true,
    mayEnd: false,
    mayUseStdio: true,
  }),
  defineServer(`${PACKAGE_MANAGERS} deno turbo lerna`, {
    ...createTaskPattern(START_SCRIPT),
    isHeuristic: true,
    mayUseStdio: true,
  }),
  defineServer('make gmake just task rake composer mage', {
    ...createTaskPattern(
      /^(dev|serve|runserver|run[-_](server|dev)|dev[-_]server|start[-_]server|docs[-_]serve|serve[-_]docs)$/,
    ),
    without: '-n',
    isHeuristic: true,
  }),
  defineServer('vite', { unless: /\b(build|optimize)\b/ }),
  defineServer(
    'next nuxt nuxi astro remix remix-serve react-router gatsby docusaurus vitepress vuepress ng nx vue-cli-service react-scripts craco webpack webpack-cli rspack rsbuild parcel storybook expo react-native nest strapi ember ionic quasar svelte-kit wrangler netlify vercel hexo redwood rw sanity trunk dx tauri shopify encore mintlify slidev',
    {
      verbs: 'dev develop start serve server preview pages.dev',
      without: '--smoke-test --detach --background',
      unless: /^dev toolbar\b/,
    },
  ),
  defineServer(
    'nodemon ts-node-dev node-dev http-server live-server serve json-server webpack-dev-server browser-sync lite-server sirv start-storybook verdaccio pm2-runtime anvil ganache ganache-cli azurite',
    { without: '--detach --exitcrash', unless: /^(init|reload|recipe|instances)\b/ },
  ),
  defineServer('parcel', { operand: /\.html$/, unless: /\bbuild\b/ }),
  defineServer('eleventy esbuild', { with: '--serve' }),
  defineServer('vitest playwright', { with: '--ui' }),
  defineServer('playwright cypress prisma drizzle-kit hardhat', {
    verbs: 'show-report show-trace codegen open studio node',
  }),
  defineServer('firebase', { verbs: 'serve emulators:start' }),
  defineServer('serverless sls', { verbs: 'offline dev' }),
  defineServer('pm2', { with: '--no-daemon' }),
  defineServer(INTERPRETERS, {
    ...matchFirstOperand(/(^|\/)server\.(m?js|cjs|ts|py|rb|go)$/),
    without: NON_RUN_OPTIONS,
    maxOperands: 1,
    unless: /--(?!port|host|inspect|env-file)| -[hvV]$/,
    mayUseStdio: true,
  }),
  defineServer(INTERPRETERS, {
    ...matchFirstOperand(SERVER_FILE),
    without: NON_RUN_OPTIONS,
    isHeuristic: true,
    mayUseStdio: true,
  }),
  defineServer(INTERPRETERS, {
    operand: /(^|\/)(app|main|index|api)\.\w+$/,
    when: (call) => hasOption(call, '--port') || call.environment.has('PORT'),
    isHeuristic: true,
  }),
  defineServer('ruby', { with: '-run', when: (call) => call.args.some(({ value }) => value === 'httpd') }),
  defineServer('godoc pkgsite sirv-cli'),
  defineServer('dlv debugpy', { with: '--headless --wait-for-client', mayEnd: true }),

  // Python.
  defineServer(
    'http.server SimpleHTTPServer uvicorn hypercorn daphne granian waitress-serve uwsgi tensorboard sphinx-autobuild jupyter-lab jupyter-notebook aiosmtpd smtpd voila gradio mitmdump mitmproxy mitmweb vllm.entrypoints.openai.api_server sglang.launch_server llama-server',
    {
      without:
        '--daemonize --daemonize2 --stop --reload-on-exit --inspect --limit-max-requests --rfile --generate-config',
      unless: /^(-n?r|-d|list|stop|build|clean|paths?|password)( |$)/,
    },
  ),
  defineServer('gunicorn', { without: '-D --daemon --check-config --print-config' }),
  defineServer('flask quart streamlit fastapi chainlit litestar reflex shiny', {
    operand: /^(run|dev)$/,
    unless: /\b(routes|db|shell)$|\bdb /,
  }),
  defineServer('python manage.py django-admin django', {
    operand: /^(runserver|runserver_plus|rqworker|qcluster)$/,
    without: '--burst --run-once --max-jobs',
  }),
  defineServer('celery rq dramatiq prefect', {
    operand: /^(worker|beat|flower)$/,
    without: '--detach -D --burst -b --run-once --max-jobs',
    unless: /\b(multi|status|inspect|control|purge|call|report)\b/,
  }),
  defineServer('jupyter', {
    verbs: 'lab notebook server',
    unless: /\b(list|stop|build|clean|extension|generate-config|show-config|paths?|password|workspaces)\b/,
  }),
  defineServer('mkdocs mlflow vllm ollama bentoml panel bokeh datasette dagster airflow marimo langgraph', {
    verbs: 'serve server ui dev webserver scheduler standalone edit',
    without: '-D --daemon --num-runs',
  }),
  defineServer('locust', { without: '-t --run-time -i --iterations -l --list --config --show-task-ratio' }),

  // Ruby, PHP, Elixir, Go, Rust, the JVM and .NET.
  defineServer('rails hanami middleman jekyll hugo zola mdbook hexo dbt', {
    verbs: 'server serve s docs.serve',
    without: '-d --daemon --detach -B',
  }),
  defineServer('puma rackup unicorn sidekiq rerun', { without: '-d -D --daemon --daemonize' }),
  defineServer('foreman overmind honcho goreman thin', { verbs: 'start', without: '-d -D' }),
  defineServer('hivemind air', { unless: /^init$/ }),
  defineServer('dev', { when: (call) => /(^|\/)bin\/dev$/.test(call.name?.value ?? ''), isHeuristic: true }),
  defineServer('php', { with: '-S' }),
  defineServer('php artisan sail', {
    operand: /^(serve|queue:work|queue:listen|schedule:work|horizon|octane:start|reverb:start|messenger:consume)$/,
    without: '--once --stop-when-empty --max-time --max-jobs --limit --time-limit',
  }),
  defineServer('symfony', { verbs: 'serve server:start', without: '-d --daemon' }),
  defineServer('mix iex', { operand: /^phx\.server$/ }),
  defineServer('mix elixir', { with: '--no-halt' }),
  defineServer('cargo', {
    verbs: 'run',
    with: '--bin -p --package',
    when: (call) => getOptionValues(call, '--bin -p --package').some(({ value }) => SERVER_FILE.test(value)),
    isHeuristic: true,
  }),
  defineServer('cargo', { verbs: 'leptos.watch leptos.serve tauri.dev shuttle.run' }),
  defineServer('mvn mvnw gradle gradlew', {
    without: '--task',
    operand:
      /(^|:)(spring-boot:run|quarkus:dev|jetty:run|tomcat7?:run|mn:run|liberty:dev|bootRun|quarkusDev|appRun|jettyRun)$/,
  }),
  defineServer('lein', { verbs: 'ring.server ring.server-headless figwheel' }),
  defineServer('java', {
    with: '-jar',
    when: (call) =>
      getOptionValues(call, '-jar').some(({ value }) => /server|service|api|web/i.test(getBaseName(value))) ||
      call.args.some(({ value }) => value.includes('server.port')),
    isHeuristic: true,
  }),
  defineServer('dotnet', { with: '--urls' }),
  defineServer('flutter func', { verbs: 'run start host.start' }),

  // Containers and clusters.
  ...createComposeUsages(CONTAINERS, 'compose.up'),
  ...createComposeUsages(COMPOSE, 'up'),
  defineServer(CONTAINERS, {
    verbs: 'run',
    operand: SERVER_IMAGE,
    without: `${DETACH_OPTIONS} --entrypoint`,
    unless: / -[vVtT]$/,
    alternative: 'Add `-d`.',
  }),
  defineServer(CONTAINERS, {
    verbs: 'run',
    with: '-p --publish -P',
    without: DETACH_OPTIONS,
    isHeuristic: true,
    alternative: 'Add `-d`.',
  }),
  defineServer(KUBECTL, { verbs: 'port-forward proxy' }),
  defineServer('minikube skaffold tilt', { verbs: 'tunnel dashboard mount dev up' }),
  defineServer('sam', { verbs: 'local.start-api local.start-lambda' }),
  defineServer('localstack', { verbs: 'start', without: '-d --detached' }),

  // Databases, daemons and tunnels.
  defineServer('redis-server valkey-server', { unless: /daemonize (?!no)|\.conf\b|--test-memory/ }),
  // Its config file can make it fork.
  defineServer('mongod', { with: '-f --config', without: '--fork --shutdown --repair', mayEnd: true }),
  defineServer(
    'mongod mysqld mysqld_safe mariadbd postgres memcached etcd influxd elasticsearch rabbitmq-server nats-server mosquitto clickhouse-server prometheus grafana-server meilisearch mailhog mailpit dockerd containerd Xvfb chromedriver geckodriver kafka-server-start.sh zookeeper-server-start.sh',
    {
      without:
        '--fork -d --daemon -daemon --daemonize -detached --initialize --initialize-insecure --single --shutdown --repair --validate --validate-config --print-defaults --describe-config --signal',
      unless: /^(config|backup|restore|inspect|print-config|upgrade|-C|-t)( |$)/,
    },
  ),
  defineServer('minio vault consul nomad temporal cockroach', {
    verbs: 'server agent start-single-node',
    without: '--background',
  }),
  defineServer('caddy', { verbs: 'run file-server reverse-proxy' }),
  defineServer('nginx', {
    with: '-g',
    without: '-t -T -s',
    when: (call) => getOptionValues(call, '-g').some(({ value }) => value.includes('daemon off')),
  }),
  defineServer('httpd apachectl apache2ctl apache2', {
    with: '-DFOREGROUND -X -D -f',
    unless: /-t\b|DUMP/,
    when: (call) => call.args.some(({ value }) => /FOREGROUND|^-X$/.test(value)),
  }),
  defineServer('supervisord', { with: '-n --nodaemon' }),
  defineServer('sshd', { with: '-D', without: '-t -T' }),
  defineServer('php-fpm', { with: '-F --nodaemonize', without: '-t' }),
  defineServer('ngrok', { verbs: 'http tcp tls start' }),
  defineServer('cloudflared', {
    verbs: 'tunnel',
    unless: /\b(list|create|delete|route|login|info|token|ingress|cleanup)\b/,
  }),
  defineServer('lt localtunnel cloud-sql-proxy cloud_sql_proxy miniserve'),
  defineServer('stripe', { verbs: 'listen logs.tail', without: '--print-secret' }),
  defineServer('ssh autossh', { with: '-N', without: '-f -O', alternative: 'Add `-f`.' }),
  defineServer('nc ncat netcat', { with: '-k --keep-open', when: (call) => hasOption(call, '-l --listen') }),
  defineServer('socat', { operand: /^[a-z\d]+-listen:.*,fork/i }),
  // These end with their first connection.
  defineServer('nc ncat netcat', { with: '-l --listen', without: '-w', mayEnd: true }),
  defineServer('socat', { operand: /^[a-z\d]+-listen:/i, mayEnd: true }),
  defineServer('iperf iperf3', { with: '-s', without: '-D -1 --daemon --one-off' }),
];
