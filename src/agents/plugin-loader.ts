import { writeFileSync } from 'node:fs';

export interface PluginOptions {
  hookCommand: string;
  rules: string;
}

/** Writes a module whose default export is `createPlugin(options)` of `entryName`, a file of the built package. */
export function writePluginLoader(path: string, entryName: string, options: PluginOptions): void {
  const entryUrl = JSON.stringify(new URL(entryName, import.meta.url).href);
  writeFileSync(
    path,
    `import { createPlugin } from ${entryUrl};\nexport default createPlugin(${JSON.stringify(options)});\n`,
  );
}
