import { runHook } from '../../hooks/hook.js';
import type { Command } from '../command.js';

export const command: Command = {
  // Agents interpret exit code 2 as "block".
  failureExitCode: 1,
  register(parser) {
    parser.command(
      'hook',
      "Handle one event from an agent's hooks",
      (builder) =>
        builder
          .usage(
            '$0 hook\n\nRead one hook event on stdin. Deny a command that would hang, or block a turn end that would be ' +
              'stuck or abandoned. `stuckwatch install` and `stuckwatch run --guard` set it up.',
          )
          .example(
            `echo '{"hook_event_name": "PreToolUse", "tool_name": "Bash",\n"tool_input": {"command": "tail -f log"}}' | $0 hook`,
            '',
          )
          .epilogue('Exits 0, and prints nothing on an internal error. STUCKWATCH_DEBUG=1 prints the error.'),
      runHook,
    );
  },
};
