// Bundles the CLI, the library and the helper processes into dist/. Bundling is what keeps start-up short.
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { build } from 'esbuild';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const BIN = 'src/cli/cli.entry.ts';
const SUBREAPER = 'src/process/wrapper/subreaper.entry.ts';

// Any other `NAME.entry.ts` becomes `dist/NAME.js`: a file that another process starts or loads.
const entries = readdirSync('src', { recursive: true })
  .map((path) => `src/${path.replaceAll('\\', '/')}`)
  .filter((path) => path.endsWith('.entry.ts') && path !== BIN && path !== SUBREAPER)
  .map((path) => ({ in: path, out: basename(path).split('.')[0] }));

// yargs measures help text with string-width, whose Unicode tables take 40 ms to load. Ours has no wide characters.
const plainWidth = {
  name: 'plain-width',
  setup(bundler) {
    bundler.onResolve({ filter: /^string-width$/ }, ({ path }) => ({ path, namespace: 'plain-width' }));
    bundler.onLoad({ filter: /./, namespace: 'plain-width' }, () => ({ contents: 'export default (s) => s.length' }));
  },
};

// V8 parses a JSON string faster than it loads the code of an equivalent literal.
const jsonAsString = {
  name: 'json-as-string',
  setup(bundler) {
    bundler.onLoad({ filter: /[\\/]weights\.json$/ }, ({ path }) => {
      const json = JSON.stringify(JSON.parse(readFileSync(path, 'utf8')));
      return { contents: `export default JSON.parse(${JSON.stringify(json)})`, loader: 'js' };
    });
  },
};

const common = {
  bundle: true,
  platform: 'node',
  target: 'node26',
  logLevel: 'warning',
  metafile: true,
  plugins: [plainWidth, jsonAsString],
};
// Packages on the start-up path are devDependencies, and so are bundled.
const external = Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies });

// Node's loader of ES modules alone would add a fifth to the hook's time, and more to a command of many modules.
// A bundle that is `cached` is the text of a function, for src/storage/code-cache.ts.
async function buildCommonJs(name, entry, { without = [], head = '', cached = false, ...options } = {}) {
  const { outputFiles, metafile } = await build({
    ...common,
    entryPoints: [entry],
    external: [...external, ...without],
    format: 'cjs',
    write: false,
    supported: { 'dynamic-import': false },
    define: { 'import.meta.dirname': '__dirname', 'import.meta.url': 'thisBundle.url' },
    ...options,
  });
  const url = "const thisBundle = { get url() { return require('node:url').pathToFileURL(__filename).href } };";
  const code = `'use strict';${url}\n${escapeNonAscii(outputFiles[0].text)}`;
  const hash = createHash('sha256').update(code).digest('hex');
  const text = cached ? `// ${hash}\n(function (module, require, __filename) {${code}})` : head + code;
  writeFileSync(`dist/${name}.cjs`, text, { mode: head ? 0o755 : 0o644 });
  return { metafile };
}

// One wide character doubles a source in memory. esbuild escapes all but those in patterns, where escapes work too.
const escapeNonAscii = (code) =>
  code.replace(/[\u0080-\uffff]/g, (wide) => `\\u${wide.charCodeAt(0).toString(16).padStart(4, '0')}`);

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
const small = { minifyWhitespace: true, minifySyntax: true };
const builds = await Promise.all([
  build({
    ...common,
    entryPoints: [{ in: 'src/index.ts', out: 'index' }, ...entries],
    external,
    outdir: 'dist',
    splitting: true,
    format: 'esm',
  }),
  buildCommonJs('cli', BIN, { head: readFileSync('src/cli/launcher.sh', 'utf8'), ...small }),
  buildCommonJs('main', 'src/cli/main.ts', { cached: true, ...small }),
  buildCommonJs('subreaper', SUBREAPER),
  buildCommonJs('mcp', 'src/cli/mcp/server.ts', { minify: true }),
  buildCommonJs('hook-command', 'src/hooks/bundle.ts', { cached: true, minify: true, without: ['./block-stop.js'] }),
  buildCommonJs('hook-message', 'src/hooks/message-bundle.ts', { cached: true, minify: true }),
  buildCommonJs('hook-other', 'src/hooks/answer.ts', { cached: true, minify: true }),
]);
symlinkSync('cli.cjs', 'dist/cli.js');

const bundled = new Set(
  builds
    .flatMap(({ metafile }) => Object.keys(metafile.inputs))
    .flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
);
const licences = [...bundled].sort().map((directory) => {
  const { name, license } = JSON.parse(readFileSync(`${directory}/package.json`, 'utf8'));
  const file = readdirSync(directory).find((entry) => /^licen[sc]e/i.test(entry));
  return `## ${name}\n\n${file ? readFileSync(`${directory}/${file}`, 'utf8') : license}`;
});
writeFileSync('dist/THIRD-PARTY-LICENSES.md', licences.join('\n\n'));
