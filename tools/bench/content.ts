// Generators of record content (commands, code, output, prose), with realistic escapes and non-ASCII characters.
import { createRandom, type Random } from './random.js';

const NAMES = 'auth cache config client parser router session store user order report queue index schema worker'.split(
  ' ',
);
const WORDS = `the a this that it we I need to check whether file test function call returns should because but so then
  first next fix change error value type when with from already now looks like missing handler request field`.split(
  /\s+/,
);

export const generateFileName = (random: Random) =>
  `${random.pick(['src', 'lib', 'test', 'packages/core/src'])}/${random.pick(NAMES)}/${random.pick(NAMES)}-${random.int(90)}.ts`;

const generateSentence = (random: Random) =>
  Array.from({ length: 6 + random.int(14) }, () => random.pick(WORDS)).join(' ');

const COMMON_COMMANDS: ((random: Random) => string)[] = [
  (r) => `git diff --stat HEAD~${r.int(9)} -- ${generateFileName(r)} && git status --short`,
  (r) => `git log --oneline -${r.int(30)} -- ${generateFileName(r)}`,
  (r) =>
    `git add ${generateFileName(r)} && git commit -m "$(cat <<'EOF'\n${generateSentence(r)}\n\n${generateSentence(r)}\nEOF\n)"`,
  (r) => `grep -rn "${r.pick(NAMES)}\\|${r.pick(NAMES)}" src --include='*.ts' | head -${r.int(60)}`,
  (r) => `sed -n '${r.int(200)},${200 + r.int(200)}p' ${generateFileName(r)}`,
  (r) => `cd /home/dev/app && npm test -- ${generateFileName(r)} 2>&1 | tail -${r.int(80)}`,
  (r) => `npx tsc --noEmit 2>&1 | grep ${generateFileName(r)} | head -20`,
  (r) =>
    `ls -la ${r.pick(NAMES)}/ && echo "=== ${r.pick(NAMES)} ===" && cat ${generateFileName(r)} 2>/dev/null | head -40`,
  (r) => `find . -name '*${r.pick(NAMES)}*' -not -path './node_modules/*' | xargs wc -l | sort -n | tail -${r.int(20)}`,
  (r) => `cargo test -p ${r.pick(NAMES)} ${r.pick(NAMES)}_${r.int(99)} 2>&1 | tail -30`,
  (r) => `python -m pytest tests/test_${r.pick(NAMES)}.py -k case_${r.int(99)} -x -q`,
  (r) => `gh pr view ${r.int(999)} --json title,body,state --jq '.body'`,
  (r) =>
    `python3 - <<'EOF'\nimport json\ndata = json.load(open("${generateFileName(r)}"))\nfor row in data:\n    print(row)\nEOF`,
  (r) => `for f in ${generateFileName(r)} ${generateFileName(r)}; do echo "== $f"; head -${r.int(50)} "$f"; done`,
  (r) => `curl -s http://localhost:${3000 + r.int(999)}/api/${r.pick(NAMES)} | jq '.items | length'`,
  (r) => `mkdir -p out/${r.pick(NAMES)} && cp ${generateFileName(r)} out/ && rm -f out/${r.pick(NAMES)}.tmp`,
];

const WAIT_COMMANDS: ((random: Random) => string)[] = [
  (r) => `sleep ${r.int(90)} && gh run view ${r.int(1e9)} --json status`,
  (r) => `for i in $(seq 1 ${r.int(60)}); do curl -sf localhost:${3000 + r.int(999)} && break; sleep 1; done`,
  (r) => `until gh pr checks ${r.int(999)} | grep -q pass; do sleep 30; done`,
  (r) => `npm run dev > /tmp/${r.pick(NAMES)}.log 2>&1 &\nsleep ${r.int(9)}; curl -s localhost:3000; kill $!`,
];

export const generateShellCommand = (random: Random) =>
  random.pick(random.chance(0.05) ? WAIT_COMMANDS : COMMON_COMMANDS)(random);

function createTextSampler(line: (random: Random, index: number) => string) {
  const source = createRandom(1);
  const text = Array.from({ length: 20_000 }, (_, index) => line(source, index)).join('');
  return (random: Random, length: number) => {
    const start = random.int(text.length / 2);
    return text.slice(start, start + length);
  };
}

export const generateCode = createTextSampler((r) =>
  r.pick([
    `import { ${r.pick(NAMES)} } from "./${generateFileName(r)}";\n`,
    `export function ${r.pick(NAMES)}${r.int(99)}(${r.pick(NAMES)}: Options): Result {\n`,
    `    const ${r.pick(NAMES)} = await ${r.pick(NAMES)}.load({ id: "${r.token(6)}", retries: ${r.int(9)} });\n`,
    `    if (!/^\\d+$/.test(${r.pick(NAMES)}.id)) return undefined;\n`,
    `  // ${generateSentence(r)}\n`,
    '  }\n\n',
  ]),
);

export const generateOutput = createTextSampler((r) =>
  r.chance(0.03)
    ? ` \u001b[32m✓\u001b[39m ${generateFileName(r)} (${r.int(40)} tests) ${r.int(900)}ms\n`
    : r.pick([
        `${generateFileName(r)}:${r.int(400)}:  ${generateSentence(r)}\n`,
        `-rw-r--r-- 1 dev dev ${r.int(99999)} Mar  3 10:14 ${generateFileName(r)}\n`,
        `{"level":"info","msg":"${generateSentence(r)}"}\n`,
        `\tat ${r.pick(NAMES)} (${generateFileName(r)}:${r.int(400)})\n`,
      ]),
);

export const generateProse = createTextSampler(
  (r) => `${generateSentence(r)}${r.chance(0.1) ? ` — "${r.pick(NAMES)}"` : ''}.${r.pick(['\n\n', ' ', ' '])}`,
);
export const generateBase64 = createTextSampler((r) => r.token(20));
