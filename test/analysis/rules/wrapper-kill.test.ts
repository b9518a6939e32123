import { defineShellRuleTests } from '../shell/rule-table.js';

defineShellRuleTests('wrapper-kill', {
  valid: [
    'node server.js & kill $!',
    'flock -F lock ./worker & kill $!',
    'npm start & kill -0 $!',
    'npm start & kill 4242',
    'npm start & node server.js & kill $!',
    'setsid npm start & kill -- -$!',
    'npm start & pkill -P $!; kill $!',
    'npm start & kill $!; lsof -ti :3000 | xargs kill',
    'timeout 60 npm start & kill $!',
    'set -m; npm start & kill %1',
    'python -m uvicorn a:b & kill $!',
  ],
  invalid: [
    'npm start & kill $!; pkill chromedriver',
    {
      command: 'PORT=1 npm start &>log & p=$!; kill -9 $p',
      evidence: 'kill -9 $p',
      replacement: 'PORT=1 timeout 1d npm start &>log & p=$!; kill -TERM $p',
    },
    {
      command: 'cd web && npx vite &>log & kill $!',
      replacement: 'cd web && exec timeout 1d npx vite &>log & kill $!',
    },
    { command: 'npm start 2>&1 | tee log & kill $!', replacement: null },
    'cargo run & echo $! >pid; kill $(cat pid)',
    { command: 'flock lock ./worker &>log & kill $!', replacement: 'timeout 1d flock lock ./worker &>log & kill $!' },
    'uv run app.py & kill %1',
    'stop() { kill $p; }; trap stop EXIT; ./gradlew bootRun & p=$!',
    'go run . & kill $(jobs -p)',
    'yarn dev & a=$!; b=$a; kill $b; kill -9 $b',
  ],
});
