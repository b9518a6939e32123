import { defineShellRuleTests } from '../shell/rule-table.js';

defineShellRuleTests('self-matching-wait', {
  valid: [
    "while pgrep -f '[m]ake all'; do sleep 1; done",
    "while pgrep -f '^make all'; do sleep 1; done",
    "while pgrep -f 'make all$'; do sleep 1; done",
    'while pgrep make; do sleep 1; done',
    "while pgrep -fx 'make all'; do sleep 1; done",
    "while pgrep -f 'make all' | grep -vw $$; do sleep 1; done",
    'while ps aux | grep make | grep -v grep; do sleep 1; done',
    'while ps -eo comm | grep make; do sleep 1; done',
    "while pgrep -f '(a+)+$'; do sleep 1; done # aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!",
    'until [ -f done ]; do pgrep -af make; sleep 1; done',
    'pgrep -f make || echo gone',
  ],
  invalid: [
    {
      command: 'for i in 1 2; do pgrep -f "make all" || break; sleep 1; done',
      evidence: 'pgrep -f "make all"',
      replacement: "for i in 1 2; do pgrep -f '[m]ake all' || break; sleep 1; done",
    },
    {
      command: "for i in 1 2; do pgrep -f 'jest|./tsc' || break; sleep 1; done",
      replacement: "for i in 1 2; do pgrep -f '[j]est|./[t]sc' || break; sleep 1; done",
    },
    { command: 'while ps aux | grep -q make; do sleep 1; done', evidence: 'ps aux | grep -q make' },
    { command: "make all >log 2>&1 & while pgrep -f '[m]ake all'; do sleep 1; done", replacement: null },
    'while ps -ef | grep -q "$NAME"; do sleep 1; done',
    "while pgrep -f 'node.*build'; do sleep 1; done",
    "while pgrep -f 'train\\.py' && [ -f train.py ]; do sleep 1; done",
    'p=webpack; while :; do n=$(pgrep -cf $p); [ $n = 0 ] && break; sleep 1; done',
    'tail --pid=$(pgrep -f backup.sh) -f /dev/null',
  ],
});
