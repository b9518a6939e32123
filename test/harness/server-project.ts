/** `files` for a project whose `npm start` serves on a free port, and then writes that port to the file `port`. */
export const SERVER_PROJECT_FILES = {
  'package.json': JSON.stringify({ scripts: { start: 'node server.js' } }),
  'server.js': `const server = require('node:http').createServer((_, response) => response.end('ok'));
server.listen(0, '127.0.0.1', () => require('node:fs').writeFileSync('port', String(server.address().port)));
`,
};
