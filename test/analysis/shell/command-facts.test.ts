import { describe, expect, test } from 'vitest';
import { computeCommandFacts } from '../../../src/analysis/shell/command-facts.js';
import { computeReadOnlyFacts } from '../../../src/analysis/shell/read-only-command.js';

const otherTarget = { kind: 'other' };
const createFileTarget = (path: string) => ({ kind: 'file', path });
const createPollLoop = (probe: string) => `until ${probe}; do sleep 1; done`;

describe('lifetime', () => {
  test.each([
    [`make && ${createPollLoop('probe')}`, { kind: 'unbounded', loop: createPollLoop('probe') }],
    [`(${createPollLoop('probe')}) & wait`, { kind: 'unbounded', loop: createPollLoop('probe') }],
    ['sudo tail -f log', { kind: 'endless', role: 'follower', text: 'sudo tail -f log' }],
    ['npm run dev & p=$!; wait $p', { kind: 'endless', role: 'server', text: 'npm run dev' }],
    ['timeout 10m make', { kind: 'deadline', ms: 600_000 }],
    ['sleep 1m 30; cat log', { kind: 'deadline', ms: 90_000 }],
    ['for i in {1..30}; do curl localhost && break; sleep 2; done', { kind: 'deadline', ms: 60_000 }],
    ['end=$((SECONDS + 5 * 60)); while [ $SECONDS -lt $end ]; do sleep 1; done', { kind: 'deadline', ms: 300_000 }],
    ['d=1; for i in 1 2 3; do sleep $d; d=$((d * 9)); done', { kind: 'deadline' }],
    ['n=1; while [ $n -lt 99 ]; do sleep 1; n=$((n * 2)); done', { kind: 'deadline' }],
    ['timeout "$LIMIT" make', { kind: 'deadline' }],
    ['if then', { kind: 'unknown' }],
  ])('%j', (command, lifetime) => {
    expect(computeCommandFacts(command).lifetime).toEqual(lifetime);
  });

  test.each([
    'make',
    'sleep 5 && make',
    'gh run watch 1',
    'ssh host make',
    'npm start',
    'npm run eval:dev',
    'docker compose up',
    'python bench_server.py',
    'python server.py migrate',
    'node server.js --once',
    'tail -f log &',
    'make & node server.js & wait %1',
  ])('%j is presumed to end', (command) => {
    expect(computeCommandFacts(command).lifetime).toEqual({ kind: 'work' });
  });

  test('finite work reports its declared duration', () => {
    expect(computeCommandFacts('timeout 3h ./train; ./report')).toMatchObject({
      lifetime: { kind: 'work' },
      declaredMs: 10_800_000,
    });
  });
});

describe('waitsOn', () => {
  test.each([
    [createPollLoop('grep -q OK build.log'), [createFileTarget('build.log')]],
    [`cd app && F=out/done; ${createPollLoop('[ -f "$F" ]')}`, [createFileTarget('app/out/done')]],
    [`cd /srv; cd ../tmp; ${createPollLoop('[[ -s x ]]')}`, [createFileTarget('/tmp/x')]],
    [createPollLoop('[ -e "$HOME/x" ]'), [createFileTarget('~/x')]],
    [createPollLoop('[ "$(cat ci.status)" = done ]'), [createFileTarget('ci.status')]],
    ['while :; do s=$(tail -1 log | cut -d: -f1); [ "$s" = end ] && break; sleep 1; done', [createFileTarget('log')]],
    [`w() { ${createPollLoop('test -f "$1"')}; }; w a`, [createFileTarget('a')]],
    [`export F=a; bash -c '${createPollLoop('test -f $F')}'`, [createFileTarget('a')]],
    ['tail -n 5 -f a.log b.log', [createFileTarget('a.log'), createFileTarget('b.log')]],
    ['while kill -0 42; do sleep 1; done', [{ kind: 'pid', pid: 42 }]],
    ['while :; do ps -p 42 || break; sleep 1; done', [{ kind: 'pid', pid: 42 }]],
    ['while [ -d /proc/42 ]; do sleep 1; done', [{ kind: 'pid', pid: 42 }]],
    [createPollLoop('! pgrep -if "a|b"'), [{ kind: 'pattern', source: 'a|b', ignoreCase: true }]],
    [createPollLoop('[ -z "$(pgrep -f make)" ]'), [{ kind: 'pattern', source: 'make', ignoreCase: false }]],
    ['while ps aux | grep -q "g++"; do sleep 1; done', [{ kind: 'pattern', source: 'g\\+\\+', ignoreCase: false }]],
    [createPollLoop('curl -sf -m 2 http://localhost:3000/health | grep -q ok'), [{ kind: 'port', port: 3000 }]],
    [createPollLoop('nc -z 127.0.0.1 5432'), [{ kind: 'port', port: 5432 }]],
    [createPollLoop('[ -f a ] || gh run view 1'), [createFileTarget('a'), otherTarget]],
  ])('%j', (command, targets) => {
    expect(computeCommandFacts(command).waitsOn).toEqual(targets);
  });

  // A process is killed once no wait target has a producer, so each command must keep a target of kind `other`.
  test.each([
    createPollLoop('[ -f "$UNSET" ]'),
    createPollLoop('ls out/*.whl'),
    createPollLoop('curl https://example.com'),
    createPollLoop('pgrep -f server'),
    createPollLoop('ssh host test -f x'),
    createPollLoop('docker exec app test -f x'),
    createPollLoop('[ -f a ] || [ $RANDOM = 9 ]'),
    `ssh host '${createPollLoop('test -f x')}'`,
    `F=a; bash -c '${createPollLoop('test -f $F')}'`,
    `F=a; [ -d x ] && F=b; ${createPollLoop('test -f $F')}`,
    `F=a; if probe; then F=b; fi; ${createPollLoop('test -f $F')}`,
    `F=a; . ./env.sh; ${createPollLoop('test -f $F')}`,
    `cd "$DIR"; ${createPollLoop('test -f x')}`,
    `cd a || cd b; ${createPollLoop('test -f x')}`,
    'F=a; until [ -f $F ]; do sleep 1; F=b; done',
    'until [ -f out ]; do make; sleep 1; done',
    'until grep -q done s; do gh run view 1 >s; sleep 1; done',
    'until [ -f a ]; do sleep 1; gh run view 1; [ $? = 0 ] && break; done',
    'make & while kill -0 $!; do sleep 1; done',
    'while pgrep -f "$HOME/bin/job"; do sleep 1; done',
    'while pgrep -f job | grep -v $$; do sleep 1; done',
    'while pgrep -f job | grep -q 42; do sleep 1; done',
    "while ps aux | grep job | awk '$3 > 5' | grep -q .; do sleep 1; done",
    'while [ $(pgrep -fc job) -gt 4 ]; do sleep 1; done',
  ])('%j waits on something else', (command) => {
    expect(computeCommandFacts(command).waitsOn).toContainEqual(otherTarget);
  });
});

test('equivalent waits share a wait key, and different waits do not', () => {
  const getWaitKey = (command: string) => computeCommandFacts(command).waitKey;
  const key = getWaitKey(createPollLoop('grep -q OK a.log'));
  expect(key).toBeTruthy();
  expect(getWaitKey('echo again; until  grep -q "OK" a.log 2>/dev/null\ndo echo .; sleep 30; done; echo over')).toBe(
    key,
  );
  expect(getWaitKey('while :; do grep -q OK a.log && break; sleep 5; done')).toBe(key);
  expect(getWaitKey(createPollLoop('grep -q OK b.log'))).not.toBe(key);
  expect(getWaitKey(createPollLoop('gh run view $A'))).not.toBe(getWaitKey(createPollLoop('gh run view $B')));
  expect(getWaitKey('make')).toBeUndefined();
});

test.each([
  [`${createPollLoop('grep -q OK log')}; date; tail log`, []],
  [createPollLoop('psql -c "select 1"'), []],
  [createPollLoop('[ "$(mytool state)" = up ]'), []],
  [`sudo make && ${createPollLoop('test -f x')}`, ['make']],
  ['until [ -f out ]; do /usr/bin/make; sleep 1; done', ['make']],
  [createPollLoop('./train.sh'), ['train.sh']],
])('workers of %j', (command, workers) => {
  expect(computeCommandFacts(command).workers).toEqual(workers);
});

test.each([
  [createPollLoop('probe'), 0],
  [`sleep 5; ${createPollLoop('probe')}; sleep 1`, 2],
  ['until probe; do sleep 1; sleep 2; done', 1],
  [`for i in 1 2; do sleep 1; done; ${createPollLoop('probe')}`, Infinity],
])('sleeps outside the wait of %j', (command, count) => {
  expect(computeCommandFacts(command).sleepsOutsideWait).toBe(count);
});

test.each([
  ['until grep -q OK log; do echo waiting; sleep 5; done', 'at-once'],
  ['until [ "$s" = OK ]; do s=$(cat log); sleep 5; done', 'after-sleep'],
  ['until [ "$s" = OK ]; do sleep 5; s=$(cat log); done', undefined],
  ['until test -f a; do sleep 5; test -f b && break; done', undefined],
  ['while sleep 5; ! test -f a; do echo waiting; done', undefined],
])('exit timing of %j', (command, expected) => {
  expect(computeCommandFacts(command).decides).toBe(expected);
});

test.each([
  ['cd app; make >build.log 2>&1 && touch ../done', ['app/build.log', 'done']],
  ['make 2>/dev/null | tee -a /tmp/log', ['/tmp/log']],
  ['gcc a.c -o a; tool --output=b; cp a c', ['a', 'b', 'c']],
  ['grep -o x log; ssh host "make >log"; make >"$UNSET"', []],
])('writes of %j', (command, writes) => {
  expect(computeCommandFacts(command).writes).toEqual(writes);
});

test.each([
  ['sleep 30; tail -5 build.log | grep -c x', { reads: ['build.log'], sleepMs: 30_000 }],
  ['gh run view 1; ps aux; git status; echo', { reads: [], sleepMs: 0 }],
  ['stuckwatch job poll build --wait 25s', { reads: [], sleepMs: 0 }],
  ['npx stuckwatch job log build', { reads: [], sleepMs: 0 }],
  ['sleep 1; make', undefined],
  ['cat a >b', undefined],
  ['cat a >"$OUT"', undefined],
  ['sed -i s/a/b/ f', undefined],
  ['curl -X POST localhost', undefined],
  ['stuckwatch job stop build', undefined],
])('read-only facts of %j', (command, expected) => {
  expect(computeReadOnlyFacts(command)).toEqual(expected);
});

test('detached jobs have a lifetime and writes of their own', () => {
  expect(computeCommandFacts(`make >log 2>&1 & (${createPollLoop('probe')}) & setsid -f tail -f x`)).toMatchObject({
    lifetime: { kind: 'work' },
    detached: [
      { text: 'make >log 2>&1', lifetime: { kind: 'work' }, writes: ['log'] },
      { lifetime: { kind: 'unbounded' } },
      { lifetime: { kind: 'endless' } },
    ],
  });
});
