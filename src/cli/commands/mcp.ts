import { createRequire } from 'node:module';
import type { Command } from '../command.js';

export const command: Command = {
  register(parser) {
    parser.command(
      'mcp',
      'Serve the job tools to an agent, as an MCP server on stdio',
      (builder) =>
        builder
          .example('# Register the server with an agent\n$0 install --mcp', '')
          .epilogue("start_job runs commands outside the agent's shell permissions and sandbox."),
      () => {
        // A bundle of its own, so that no other command loads the MCP SDK.
        const server: typeof import('../mcp/server.js') = createRequire(import.meta.url)('./mcp.cjs');
        server.serveJobTools();
      },
    );
  },
};
