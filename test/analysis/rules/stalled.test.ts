import { defineSessionRuleTests, END_TURN_DONE, END_TURN_WAITING, START_AGENT } from './timeline.js';

defineSessionRuleTests('stalled', {
  valid: [
    ['a slow model response', [START_AGENT, 'prompted', '14m pass'], 'open'],
    ['a saved log', ['prompted', '1h pass', 'log ends'], 'open'],
    ['an announced retry delay', [START_AGENT, 'prompted', 'retries in 3h', '3h pass'], 'open'],
    ['a call inside its timeout', [START_AGENT, 'starts with timeout 3h: make', '3h pass'], 'open'],
    ['a short sleep before a quiet command', [START_AGENT, 'starts: sleep 5 && ssh host make', '119m pass'], 'open'],
    [
      'a short sleep inside a long timeout',
      [START_AGENT, 'starts with timeout 3h: sleep 5 && make', '3h pass'],
      'open',
    ],
    ['a long timeout among other work', [START_AGENT, 'starts: timeout 5h make; make install', '5h pass'], 'open'],
    ['a quiet command inside --max-work', [START_AGENT, 'starts: make', '119m pass'], 'open'],
    [
      'a declared deadline past --max-work',
      [START_AGENT, 'backgrounds t1: timeout 5h make', END_TURN_WAITING, '5h pass'],
      'open',
    ],
    ['a host between turns', [`${START_AGENT} for a host`, END_TURN_DONE, '9h pass'], 'clean'],
    ['a host that has yet to send a prompt', [`${START_AGENT} for a host`, '9h pass'], 'unknown'],
    ['a tailed session that has finished', [END_TURN_DONE, '9h pass'], 'clean'],
  ],
  invalid: [
    ['an agent that never starts', [START_AGENT, '15m pass'], 'stuck'],
    ['a model that never answers', [START_AGENT, 'prompted', '15m pass'], 'stuck'],
    ['retries, which are not progress', [START_AGENT, 'prompted', '8m pass', 'retries in 1s', '8m pass'], 'stuck'],
    ['endless retries', [START_AGENT, 'prompted', ...Array(3).fill(['retries in 1h', '1h pass']).flat()], 'stuck'],
    [
      'a shorter deadline past --max-work',
      [START_AGENT, 'backgrounds t1: timeout 119m make', END_TURN_WAITING, '2h pass'],
      'stuck',
    ],
    ['a silent tool', [START_AGENT, 'starts tool WebFetch', '15m pass'], 'stuck'],
    ['a call past its timeout', [START_AGENT, 'starts with timeout 2m: make', '17m pass'], 'stuck'],
    ['a quiet command past --max-work', [START_AGENT, 'starts: make', '2h pass'], 'stuck'],
    ['a task past --max-work', [START_AGENT, 'backgrounds t1: make', END_TURN_WAITING, '2h pass'], 'stuck'],
    ['an agent that does not exit', [START_AGENT, END_TURN_DONE, '15m pass'], 'leftovers'],
  ],
});
