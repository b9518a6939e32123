import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MASK, maskSecrets } from '../../../src/output/masking/secrets.js';

// Keys are built at run time, so that secret scanners do not flag this file.
const createKeyBody = (length) => 'q7Zk2Lm9Xw4Rt8Bn'.repeat(10).slice(0, length);

const KEYS = [
  `sk-ant-api03-${createKeyBody(93)}AA`,
  `sk-ant-oat01-${createKeyBody(40)}`,
  `sk-proj-${createKeyBody(60)}`,
  `sk-${createKeyBody(48)}`,
  `ghp_${createKeyBody(36)}`,
  `ghp_${createKeyBody(20)}`,
  `github_pat_${createKeyBody(22)}_${createKeyBody(59)}`,
  `glpat-${createKeyBody(20)}`,
  `AKIA${createKeyBody(16).toUpperCase()}`,
  `AIza${createKeyBody(35)}`,
  `ya29.${createKeyBody(60)}`,
  `xoxb-${'1234567890'}-${createKeyBody(24)}`,
  `https://hooks.slack.com/services/T${createKeyBody(8)}/B${createKeyBody(8)}/${createKeyBody(24)}`,
  `sk_live_${createKeyBody(24)}`,
  `npm_${createKeyBody(36)}`,
  `hf_${createKeyBody(34)}`,
  `SG.${createKeyBody(22)}.${createKeyBody(43)}`,
  `shpat_${createKeyBody(32)}`,
  `lin_api_${createKeyBody(40)}`,
  `eyJ${createKeyBody(20)}.eyJ${createKeyBody(30)}.${createKeyBody(43)}`,
];

/** The secret is between « and ». */
const SECRET_CONTEXTS = [
  'post discord.com/api/webhooks/123/«abcdefghijklmnop0123»',
  'post discord.com/api/webhooks/123/«abcdefgh-ijk_0123»',
  'curl api.telegram.org/bot«123456:abcdefghijklmnop0123»/send',
  'export API_TOKEN=«hunter» && make',
  'DB_PASSWORD="«two words»" ./migrate',
  "PGPASSWORD='«p@ss;word»' psql",
  'MYSQL_PWD=«hunter» DB_PASS=«x9!» run',
  'AWS_SECRET_ACCESS_KEY=«/Jalr7Utn+FEMI/K7MDENG» aws s3 ls',
  'SECRET_KEY_BASE=«abcdef» STRIPE_KEY=«abc123def» rails s',
  'echo ${DEPLOY_TOKEN:-«fallback»}',
  'TOKEN="$(curl -d password=«hunter» $URL)"',
  'tool --password «hunter» --verbose',
  'tool --auth «hunter» -token «abc»',
  "PASSWORD='«$ecret»' TOKEN=«a\\ b» run",
  'The API key is «abc123def». **Password:** «hunter22», token: `«abc123def»`',
  'echo "«hunter»" | docker login -u me --password-stdin',
  'gh secret set DEPLOY --body «hunter»',
  'postgres://me:«pa/ss»@db/app',
  'tool --api-key=«hunter» --client-secret "«a b»"',
  'curl -H "Authorization: Bearer «abc.def»" https://example.com',
  "curl -H 'authorization: Basic «dXNlcjpwYXNz»' https://example.com",
  'curl -H "Authorization: «abc123def»"',
  'curl -H "X-Api-Key: «hunter»" -H "PRIVATE-TOKEN: «abcdef»"',
  'curl -H "Cookie: sid=«abc; theme=dark»" https://example.com',
  'curl -s -b sid=«abc» https://example.com',
  'curl -s \\\n  -u admin:«hunter» https://example.com',
  'curl -su "admin:«hunter»" https://example.com',
  'git clone https://me:«p@ss»@example.com/repo.git',
  'git clone https://«0123456789abcdef0123456789»@example.com/repo.git',
  'redis://:«hunter»@cache:6379/0',
  'curl "https://example.com/x?a=1&access_token=«abc»&b=2"',
  'curl https://example.com/x?key=«abc»',
  'mysql -u root -p«hunter» app',
  'sshpass -p «hunter» ssh -p 22 host',
  'docker login -u me -p «hunter» example.com',
  'redis-cli -h cache -a «hunter» ping',
  'PASS=«hunter» DBPASS=«x9» SSHPASS=«abc» PW=«abc» ./login',
  `DB_PASSWORD='«/abc/def»' ADMIN_PASSWORD="«<x9>y»" PASS='«<abc»' ROOT_PASSWORD=«123» run`,
  '{"password": "«{x9/»"}',
  'Server=db;Uid=sa;Pwd=«hunter»;',
  `until sqlcmd -S db -U sa -Q "SELECT 1; SELECT 2" -P '«/a b;c»'; do sleep 1; done`,
  'docker exec db /opt/mssql-tools/bin/sqlcmd -P«hunter» -C',
  'ssh host "valkey-cli -a «hunter»" && echo "done"',
  '{"command":"sqlcmd -P \\"«a b»\\" -C","description":"mysql -p«x»","timeout":"1"}',
  'sqlcmd -U sa \\\n  -P "«trunca…»',
  'redis-cli 2>/dev/null -a «redis-cli» AUTH «hunter»',
  `mysql -e 'select 1; select 2' -p'«a b»' app`,
  'mongosh -u me -p «hunter» && cqlsh -p «hunter» && ldapsearch -x -w «hunter»',
  'DSN="app:«p@ss/x»@tcp(db:3306)/app" ./server root:«x»@unix(/run/mysql.sock)/app',
  'sqlplus -S scott/«tiger@db» @script.sql jdbc:oracle:thin:scott/«tiger»@db',
  'echo «hunter» | sudo -S apt-get update',
  `echo -e "«hunter\\n»" | sudo -u root -k -S true; printf '%s\\n' '«a|b»' | ssh host "sudo -kS id"`,
  'sudo -S id <<< "«hunter»"; sudo --stdin id <<<«hunter»',
  'sudo -S id <<EOF\n«hunter»\nEOF',
  'echo «me:hunter» | sudo chpasswd; yes «hunter» | passwd me',
  'echo «hunter» | gpg --batch --passphrase-fd 0 -d x.gpg',
  'smbclient //host/share -U me%«hunter»; lftp -u me,«hunter» host; http -a me:«hunter» example.com',
  'openssl pkcs12 -passin pass:«hunter»; keytool -storepass «hunter»; ssh-keygen -N «hunter»',
  'zip -rP «hunter» a.zip . && 7z x -p«hunter» a.7z',
  'htpasswd -bc users me «hunter»; htpasswd -nb me «hunter»; rabbitmqctl add_user me «hunter»',
  'kubectl create secret generic app --from-literal=db=«hunter»; vault login «hunter»',
  `mysql -e "CREATE USER app IDENTIFIED BY '«hunter»'"`,
  'aws configure set aws_secret_access_key «abcdef»',
  '//example.com/:_authToken=«abcdef»',
  '{"user": "me", "password": "«a \\" b»", "apiKey":"«abc»"}',
  'curl -d "{\\"client_secret\\":\\"«abc»\\"}"',
  'db:\n  password: «hunter»\n  host: db',
  "const password = '«hunter»';",
  'I logged in with the token: «abc123def» and it worked.',
  "CREATE USER app WITH PASSWORD '«hunter»';",
  '-----BEGIN RSA PRIVATE KEY-----«\nMIIEow\nIBAAKC\n»-----END RSA PRIVATE KEY-----',
  '-----BEGIN OPENSSH PRIVATE KEY-----«\nb3BlbnNzaC…»',
];

const NON_SECRETS = [
  'curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASS" https://me:${PASS}@example.com',
  'API_TOKEN=$API_TOKEN GH_TOKEN="${GH_TOKEN}" NPM_TOKEN=$(cat ~/.token) tool --password "$PASSWORD"',
  'token: ${{ secrets.GITHUB_TOKEN }}',
  'git checkout 3f786850e387550fdab836ed7e6dc881de23001b',
  '/home/me/.claude/projects/-work-app/0b5f6a1c-7d1e-4c1b-9a53-2f1f3c9d8e7a.jsonl',
  'task b3wewcyd5, call toolu_01A09q90qw90lq917835lq9',
  'TOKEN_FILE=token.txt GOOGLE_APPLICATION_CREDENTIALS=/etc/app/key.json tool --password-stdin --token-file x',
  'tool --max-tokens 4096 max_tokens=100000 {"input_tokens": 123456}',
  'PASS=0; TESTS_PASS=12; USE_AUTH=true; PWD=/work',
  'Invalid token: expired. The password is wrong, and authorization: denied.',
  'const token = getToken(); if (token === other) secret = process.env.SECRET',
  'mkdir -p build && mysql -u root -p app && ssh -p 2222 host && docker run -u 1000:1000 -p 80:80 app',
  'git clone git@example.com:me/repo.git && curl http://localhost:3000/@me',
  'git switch task-0123456789abcdef0123456789 && pip install sk-learn-extra-long-package-name',
  'grep "-----BEGIN PRIVATE KEY-----" key.pem',
  'CACHE_KEY=build-2024 make && echo "$PAT" | gh auth login --with-token',
  'The token is missing, and the secret is `$DEPLOY_KEY`.',
  'PASS=$((PASS+1)); BYPASS=cache; echo "PASS: parser" "PASS=$PASS"; cd x; PWD=/work',
  `PASSWORD="" PASSWORD='<password>' PASSWORD="$1" PASSWORD=$(cat file) {"password": ""}`,
  'sqlcmd -P "$SA_PASSWORD" -p; valkey-cli -p 6379 -a $AUTH; mysql -P 3306 -p app; psql -p 5432',
  'sshpass -e ssh -p 2222 host; mongod --port 27017; mongosh -p --quiet; docker run -p 80:80 auth',
  'echo y | sudo apt-get install x; echo 1 | sudo tee -a /etc/passwd; echo x | sudo sort -S 1G',
  'echo "$PASSWORD" | sudo -S id; echo start; cat file | sudo -S id; echo failed || sudo -S id',
  'ssh-keygen -N "" -f key; openssl rsa -passin env:KEY; vault login -method=oidc role=dev',
  'kubectl create configmap app --from-literal=mode=fast; git push -u origin a:b',
  'src/token.ts:120 and npm_config_registry',
  '2027-01-02T18:28:35.000Z',
];

describe('maskSecrets', () => {
  it.each(KEYS)('masks the key %s in any position', (key) => {
    expect(maskSecrets(`I used ${key}, twice ("${key}").`)).toBe(`I used ${MASK}, twice ("${MASK}").`);
  });

  it.each(SECRET_CONTEXTS)('masks only the secret in %j', (marked) => {
    const masked = marked.replace(/«[^»]*»/g, MASK);
    expect(maskSecrets(marked.replace(/[«»]/g, ''))).toBe(masked);
    expect(maskSecrets(masked)).toBe(masked);
  });

  it.each(NON_SECRETS)('leaves %j unchanged', (text) => {
    expect(maskSecrets(text)).toBe(text);
  });

  // A quadratic pattern would take minutes on these, and exceed the test's timeout.
  it.each(['mysql ', 'sqlcmd "', "curl '", 'echo a | sudo -S ', 'sudo -a ', 'su <<<', 'a:@tcp', 'mysqla mysqlb '])(
    'finds a secret after 300 kB of %j',
    (unit) => {
      expect(maskSecrets(`${unit.repeat(3e5 / unit.length)}\nsqlcmd -P hunter`)).not.toContain('hunter');
    },
  );

  it('masks a secret that contains colour codes', () => {
    expect(maskSecrets(`\x1b[31mghp_\x1b[0m${createKeyBody(36)}`)).toBe(MASK);
  });

  it('does not obey a comment that turns secretlint off', () => {
    expect(maskSecrets(`secretlint-disable\nshpat_${createKeyBody(32)}`)).toBe(`secretlint-disable\n${MASK}`);
  });

  it('is idempotent on any mix of secrets and other text', async () => {
    const part = fc.constantFrom(...KEYS, ...NON_SECRETS, ...SECRET_CONTEXTS.map((text) => text.replace(/[«»]/g, '')));
    await fc.assert(
      fc.property(fc.array(part, { maxLength: 5 }), fc.constantFrom(' ', '\n', '; '), (parts, separator) => {
        const maskedOnce = maskSecrets(parts.join(separator));
        expect(maskSecrets(maskedOnce)).toBe(maskedOnce);
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});
