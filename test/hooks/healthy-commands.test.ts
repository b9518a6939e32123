import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createTempDirectory } from '../support/cli.js';
import { extractReplacement, getHookReason, LOOP, shellPayloads } from './payloads.js';

const AGENT_NAMES = ['claude', 'codex', 'gemini', 'opencode'] as const;
const splitLines = (text: string) => text.trim().split('\n');

/** Each ends by itself, or may, with no terminal and stdin on /dev/null. */
const HEALTHY_COMMANDS = splitLines(`
less README.md
more CHANGELOG.md
less +F app.log
man git-rebase
apt-get install jq
apt-get purge nginx
pip uninstall requests
conda install numpy
npm init
npm create vite@latest app
npx prisma migrate dev
npx jest --init
gh pr merge 7
terraform apply
docker system prune
rm -i stale.lock
read -r answer || answer=default
exec < answers.txt; read -r answer
pytest --pdb && wc -l < report.txt
python3
psql -U app shop
ssh build-host
git add -p
git tag -l --sort=-creatordate
git commit --short
vim -c '%s/a/b/g' -c 'xit' notes.txt
printf '%s\\n' 1d x | ex notes.txt
docker compose up migrate
docker compose up --build importer
docker-compose -f ci.yml up
docker compose up --abort-on-container-failure
docker logs -f build && ./publish.sh
docker compose logs -f migrate
docker attach build
docker run --rm -p 9229:9229 app-tests
docker run --rm --entrypoint id postgres:16
docker run --rm redis -v
kubectl logs -f pod/migrate-x7k2p
kubectl get job/migrate -w | grep -m1 Complete
echo '{}' | node server.js
python3 mcp_server.py < requests.jsonl
./bin/lsp-server <<< '{}'
python3 scripts/query_server.py --limit 3
node server.js -h
java -jar api-codegen.jar generate
make dev
npm run env:dev
npm start -- convert input.csv
tsc --watch false
tsc -w false
npx jest --watchAll false
npm test -- --watchAll=false
node report.js --watch list.txt
npx tailwindcss -i in.css -o out.css --watch
tail -f build.log | grep -m1 DONE
tail -f build.log | sed '/BUILD SUCCESS/q'
tail -F build.log | awk '/done/ { exit }'
tail -f build.log | while read -r line; do [ "$line" = done ] && break; done
grep -q Ready <(tail -f server.log)
inotifywait -m out | head -1
nc -l 9000 > received.bin
socat TCP-LISTEN:9000 OPEN:received.bin,creat
serverless logs -f resize
argocd app logs shop --tail 100
az containerapp logs show -n shop --tail 50
redis-cli get monitor
redis-cli --latency
vmstat 1 "$count"
top | head
mtr --json example.test
tcpdump --list-interfaces
mongod --shutdown
mysqld --validate-config
containerd config default
nginx -t -g 'daemon off;'
php-fpm -D
uwsgi --stop app.pid
celery -A worker status
flask --app run routes
python manage.py rqworker --burst
jupyter lab paths
tensorboard --inspect --logdir runs
air init
make >build.log 2>&1 & pid=$!; while kill -0 $pid 2>/dev/null; do sleep 1; done
while ps -p "$(cat build.pid)" >/dev/null; do sleep 5; done
while [ $(stat -c%s big) -lt 1000000 ]; do cat seed >> big; done
while mapfile -t -n 50 ids && ((\${#ids[@]})); do ./load "\${ids[@]}"; done < ids.txt
npx storybook dev --smoke-test --ci
./gradlew help --task bootRun
od -An --read-bytes=4 /dev/urandom
sar -f /var/log/sa/sa01 -i 60
mongod --config /etc/mongod.conf
while [ "$(jobs -r | wc -l)" -ge 4 ]; do sleep 1; done
while ps aux | grep train.py | grep -v grep; do sleep 1; done
until [ -z "$(pgrep -x make)" ]; do sleep 1; done
while [ -d /proc/4242 ]; do sleep 5; done
while pgrep -x ffmpeg >/dev/null; do sleep 5; done
(while true; do free -m; sleep 5; done) >memory.log 2>&1 &
python3 -m http.server 8000 & pid=$!; sleep 1; curl -s localhost:8000; kill $pid
npm run dev & sleep 5; curl -s localhost:5173; pkill -f vite
`);

const HANGING_COMMANDS = splitLines(`
tail -f app.log | grep ERROR
journalctl -fu app
tsc --watch
top -b
while [ -z "$(pgrep -x postgres)" ]; do sleep 1; done
until ps aux | grep -q "[p]ostgres"; do sleep 1; done
until curl -s localhost:3000; do :; done
while true; do ./worker; done
GIT_EDITOR=vim git rebase --continue
until pgrep -x postgres; do sleep 1; done
python3 -m http.server >log 2>&1 & while kill -0 $!; do sleep 1; done
`);

describe.for(AGENT_NAMES)('on %s', (agent) => {
  test.for(HEALTHY_COMMANDS)('allows %s', async (command) => {
    expect(await getHookReason(shellPayloads[agent](command))).toBeUndefined();
  });

  test.for(HANGING_COMMANDS)('denies %s', async (command) => {
    expect(await getHookReason(shellPayloads[agent](command))).toContain('denied');
  });
});

test.for(['npm start', 'docker compose up', 'node server.js </dev/null', 'nc -lk 9000'])(
  'denies %s',
  async (command) => {
    expect(await getHookReason(shellPayloads.claude(command))).toContain('endless-command');
  },
);

test.for(['git rebase --continue', 'git commit --amend', 'git rebase -i --autosquash main'])(
  '%s is denied only where Git would start an editor',
  async (command) => {
    expect(await getHookReason(shellPayloads.claude(command), { EDITOR: 'vim' })).toBeUndefined();
    expect(await getHookReason(shellPayloads.codex(command))).toBeUndefined();
    expect(await getHookReason(shellPayloads.gemini(command))).toBeUndefined();
    expect(await getHookReason(shellPayloads.opencode(command), { GIT_EDITOR: 'true' })).toBeUndefined();
    expect(await getHookReason(shellPayloads.codex(command), { EDITOR: 'vim' })).toContain('interactive-prompt');
    expect(await getHookReason(shellPayloads.opencode(command), { TERM: 'xterm' })).toContain('interactive-prompt');
  },
);

test('a read is denied where Claude Code leaves stdin open', async () => {
  const command = 'wc -l < list.txt; read -r answer';
  expect(await getHookReason(shellPayloads.claude(command))).toContain('interactive-prompt');
  expect(await getHookReason(shellPayloads.codex(command))).toBeUndefined();
});

test.for([
  ['claude-code/2.1.123/harness', true],
  ['claude-code_2-1-231_harness', true],
  ['claude-code_2-1-358_harness', false],
  ['claude-code_2-2-0_harness', false],
] as const)('on %s, a background timeout and a pgrep wait are denied: %s', async ([AI_AGENT, expected]) => {
  const isDenied = async (command: string, input = {}) =>
    (await getHookReason(shellPayloads.claude(command, input), { AI_AGENT })) !== undefined;
  const wait = 'while pgrep -f train.py; do sleep 5; done';
  expect(await isDenied(LOOP, { run_in_background: true, timeout: 60_000 })).toBe(expected);
  expect(await isDenied(wait)).toBe(expected);
  expect(await isDenied(`bash -c '${wait}'`)).toBe(true);
  expect(await isDenied(LOOP, { timeout: 60_000 })).toBe(true);
});

test.for([
  ['npm start', false],
  ['yarn dev', false],
  ['pnpm run preview', true],
  ['npm run docs:dev', true],
  ['npm run serve', false],
  ['cd web && npm run dev', true],
] as const)('package.json decides whether %s is denied: %s', async ([command, expected]) => {
  const cwd = createTempDirectory();
  const scripts = { start: 'node cli.js', dev: 'tsc', preview: 'npm run docs:dev', 'docs:dev': 'vitepress dev' };
  writeFileSync(join(cwd, 'package.json'), JSON.stringify({ scripts: { ...scripts, serve: 'npm run serve' } }));
  mkdirSync(join(cwd, 'web'));
  writeFileSync(join(cwd, 'web/package.json'), JSON.stringify({ scripts: { dev: 'vite' } }));
  expect((await getHookReason({ ...shellPayloads.claude(command), cwd })) !== undefined).toBe(expected);
});

test('a replacement adds no consent and no timeout to the rest of the command', async () => {
  const rest = 'apt-get purge nginx; docker logs -f build && ./publish.sh';
  expect(extractReplacement(await getHookReason(shellPayloads.claude(`${LOOP}; ${rest}`)))).toMatch(
    new RegExp(`done; ${rest}$`),
  );
});
