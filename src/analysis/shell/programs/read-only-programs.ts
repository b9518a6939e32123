import type { Call } from '../syntax/steps.js';
import { CallPatternTable } from './call-pattern.js';
import { getOperands, getOptionValues, hasOption } from './options.js';

const CONTROL_PROGRAMS = new Set(
  ' : true false echo printf sleep usleep test [ cd pushd popd pwd export local declare typeset readonly unset set shift let read break continue exit return trap wait date seq expr bc clear disown basename dirname'.split(
    ' ',
  ),
);

const READ_ONLY_PROGRAMS = new CallPatternTable([
  {
    programs:
      'cat tail head grep egrep fgrep zgrep rg wc ls stat du df file cut tr uniq jq yq column nl tac ps pgrep pidof pstree jobs lsof ss netstat uptime free nproc which nvidia-smi pg_isready nc ncat netcat ping dig nslookup host getent inotifywait journalctl dmesg cmp diff',
  },
  { programs: 'sort', without: '-o' },
  { programs: 'sed awk gawk', without: '-i --in-place', unless: /system ?\(/ },
  { programs: 'find', without: '-exec -execdir -delete' },
  { programs: 'fuser', without: '-k' },
  { programs: 'kill', with: '-0' },
  {
    programs: 'curl',
    without: '-d --data --data-raw --data-binary --json -F -T -O',
    when: (call) =>
      getOptionValues(call, '-o --output -X --request').every(({ value }) => /^(\/dev\/null|-|GET|HEAD)$/.test(value)),
  },
  { programs: 'wget', when: (call) => call.args.some(({ value }) => /^(--spider|-q?O ?-|-|\/dev\/null)$/.test(value)) },
  {
    programs: 'gh glab',
    verbs: 'run.view run.list pr.view pr.checks pr.status pr.list issue.view release.view ci.status ci.get mr.view',
  },
  { programs: 'gh', verbs: 'api', without: '-X --method -f -F --field --raw-field --input' },
  { programs: 'git', verbs: 'status log diff show rev-parse ls-remote' },
  { programs: 'docker podman', verbs: 'ps logs inspect info top compose.ps compose.logs' },
  { programs: 'docker-compose', verbs: 'ps logs' },
  { programs: 'kubectl oc', verbs: 'get describe logs top' },
  { programs: 'systemctl', verbs: 'status is-active is-failed show' },
  { programs: 'redis-cli mysqladmin', operand: /^ping$/i },
  { programs: 'tmux', verbs: 'capture-pane has-session ls list-sessions' },
  { programs: 'squeue sacct qstat' },
  { programs: 'stuckwatch', verbs: 'job.poll job.status job.log job.list' },
]);

export const isKillCall = (call: Call): boolean => call.program === 'kill' && !hasOption(call, '-0 -l');

/** True for control-flow and variable builtins, `sleep`, and similar utilities. */
export const isControlCall = (call: Call): boolean =>
  CONTROL_PROGRAMS.has(call.program) && call.name?.isKnown !== false;

/** True if `call` only changes shell state, sleeps or reads, so it cannot satisfy a wait condition. */
export const isReadOnlyCall = (call: Call): boolean =>
  isControlCall(call) ||
  READ_ONLY_PROGRAMS.find(call) !== undefined ||
  (call.program === 'tee' && getOperands(call).length === 0);
