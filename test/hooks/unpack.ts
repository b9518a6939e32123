import { cpSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { CLI, ROOT } from '../support/cli.js';

/** Copies the package into `directory` as npm would install it. Returns the path of its executable. */
export function unpackPackage(directory: string) {
  for (const name of ['dist', 'package.json']) cpSync(join(ROOT, name), join(directory, name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(directory, 'node_modules'));
  return join(directory, 'dist', basename(CLI));
}
