/** Where the command line of a program holds a secret. Lists are separated by spaces. */
export interface SecretSyntax {
  /** Regular expression source for the program's name. */
  program: string;
  /** One of these words must precede the secret. */
  subcommands?: string;
  /** Options whose value is the next word, follows `=`, or is attached to a short option. */
  options?: string;
  /** Short options whose value is only ever attached: `mysql -p app` prompts, and `app` is the database. */
  attachedOptions?: string;
  /** Letters of short options without a value, which can precede one of `options` in the same word. */
  flags?: string;
  /** Matches the start of a value that is no secret, such as `user:`. A value without a match holds no secret. */
  valuePrefix?: RegExp;
  /** Matches the preceding words, joined by spaces, of an operand that is a secret. */
  operandAfter?: RegExp;
  /** The first operand starts another command, whose options are not this program's. */
  isWrapper?: boolean;
}

const USER_AND_COLON = /^[^\s:]*:/;

export const SECRET_SYNTAXES: SecretSyntax[] = [
  { program: 'mysql[a-z_-]{0,16}|mariadb[a-z-]{0,10}|singlestore', attachedOptions: '-p' },
  { program: 'sqlcmd|osql|isql|tsql|bcp|sqsh|mssql-cli|ipmitool|mosquitto_(?:pub|sub|rr)', options: '-P' },
  { program: '(?:redis|valkey|keydb)-(?:cli|benchmark)', options: '-a', operandAfter: / (?:AUTH|auth|requirepass)$/ },
  { program: '(?:redis|valkey|keydb)-server', options: '--requirepass --masterauth' },
  {
    program:
      'mongo[a-z]{0,8}|cqlsh|cypher-shell|beeline|hdbsql|mycli|rabbitmqadmin|couchbase-cli|cbq|xfreerdp|rdesktop',
    options: '-p',
  },
  { program: 'ldap(?:search|add|modify|delete|whoami|compare|modrdn)|vsql', options: '-w' },
  { program: 'ldappasswd', options: '-w -a -s' },
  { program: 'sshpass', options: '-p', isWrapper: true },
  {
    program: 'docker|podman|nerdctl|buildah|skopeo|helm|oras|crane|cosign|az|oc|cf|fly|argocd',
    subcommands: 'login auth',
    options: '-p',
  },
  {
    program: 'curl',
    options: '-u -U --user --proxy-user -E --cert',
    flags: 'sSfLkivIgGNO',
    valuePrefix: USER_AND_COLON,
  },
  { program: 'curl', options: '--oauth2-bearer' },
  { program: 'https?|xh', options: '-a', valuePrefix: USER_AND_COLON },
  { program: 'etcdctl', options: '--user', valuePrefix: USER_AND_COLON },
  { program: 'lftp', options: '-u', valuePrefix: /^[^\s,]*,/ },
  { program: 'smbclient|rpcclient|smbget', options: '-U --user', valuePrefix: /^[^\s%]*%/ },
  { program: 'sqlplus|sqlldr|expdp|impdp|rman', operandAfter: /^(?: -\w+| target)*$/, valuePrefix: /^\w+\// },
  { program: 'openssl', subcommands: 'enc', options: '-k -K' },
  {
    program: 'openssl',
    options: '-pass -passin -passout -password',
    valuePrefix: /^pass:/,
  },
  { program: 'keytool|jarsigner', options: '-storepass -keypass -srcstorepass -deststorepass -destkeypass -new' },
  { program: 'ssh-keygen', options: '-N -P', flags: 'q' },
  { program: 'zip|unzip', options: '-P', flags: 'rqo' },
  { program: '7z[azr]?|rar|unrar', attachedOptions: '-p' },
  { program: 'useradd|usermod|twine', options: '-p' },
  { program: 'security', subcommands: 'unlock-keychain create-keychain', options: '-p' },
  { program: 'security', subcommands: 'add-generic-password add-internet-password import', options: '-w -P' },
  { program: 'gh', subcommands: 'secret', options: '-b --body' },
  { program: 'az', subcommands: 'secret', options: '--value' },
  { program: 'aws', subcommands: 'secretsmanager put-parameter', options: '--secret-string --value' },
  { program: 'kubectl|oc', subcommands: 'secret', options: '--from-literal', valuePrefix: /^[^=]*=/ },
  { program: 'vault', operandAfter: /^ login(?: -\S+)*$/, valuePrefix: /^(?![\w-]+=)/ },
  { program: 'htpasswd', operandAfter: /^(?=.* -\w*b)(?:(?=.* -\w*n)|(?: -\w+)* [^\s-]\S*)(?: -\w+)* [^\s-]\S*$/ },
  { program: 'rabbitmqctl', operandAfter: / (?:add_user|change_password|authenticate_user) \S+$/ },
  { program: 'mysqladmin', operandAfter: / password$/ },
];

/** Commands that read a secret from stdin. */
export const SECRET_READERS = [
  String.raw`\bsudo(?: +-\S+(?: +[\w.-]+| +''| +"")??){0,6}? +(?:-[a-zA-Z]{0,4}S[a-zA-Z]{0,4}|--stdin)\b`,
  '--(?:password-stdin|with-token|with-api-key|passphrase-fd[ =]0)|-pass(?:in)? stdin',
  String.raw`\b(?:secrets? (?:set|put|create)|cryptsetup|kinit)\b|(?<![\w/.-])(?:su|(?:ch|smb)?passwd)(?![\w./-])`,
].join('|');
