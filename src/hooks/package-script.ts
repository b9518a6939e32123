import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { asRecord, asString } from '../core/json.js';

/** Returns `undefined` if `directory` has no valid package.json that defines the script `name`. */
export function readPackageScript(directory: string, name: string): string | undefined {
  try {
    const path = resolve(directory, 'package.json');
    // Reading a FIFO would block the hook.
    if (!statSync(path).isFile()) return undefined;
    return asString(asRecord(JSON.parse(new TextDecoder().decode(readFileSync(path))).scripts)[name]);
  } catch {
    return undefined;
  }
}
