import { defineShellRuleTests } from '../shell/rule-table.js';

defineShellRuleTests('pipe-holder', {
  valid: [
    'node server.js >log 2>&1 &',
    'node server.js &>log &',
    'node server.js 2>err >out &',
    'node server.js >log 2>/dev/stdout &',
    'cd app && node server.js >log 2>&1 &',
    '(node server.js &) >log 2>&1',
    'exec >log 2>&1; node server.js &',
    'timeout 20 node server.js &',
    'make a & make b & wait',
    'sleep 1 &',
    '(sleep 600; kill $$) & w=$!; make; kill $w',
  ],
  invalid: [
    { command: 'node server.js &', evidence: 'node server.js', replacement: 'node server.js >>/tmp/node.log 2>&1 &' },
    { command: 'node server.js >log &', replacement: 'node server.js >log 2>&1 &' },
    { command: 'node server.js 2>err &', replacement: 'node server.js 2>err >>/tmp/node.log &' },
    { command: 'node server.js | tee log &', replacement: '{ node server.js | tee log; } >>/tmp/tee.log 2>&1 &' },
    'node server.js 2>&1 >log &',
    'node server.js > >(tee log) 2>&1 &',
    'pid=$(node server.js 2>err & echo $!)',
    '(node server.js 2>err &) | cat >log',
    './api & sleep 1; curl localhost:8080',
    'nohup ./train.sh &',
    'setsid -f tail -f log',
    'sleep 1h &',
  ],
});
