import { execFileSync } from 'node:child_process';

/** Tests drive the built CLI, so it must be as new as the source. */
export default function setup() {
  execFileSync(process.execPath, ['.ci/build.mjs'], { stdio: 'inherit' });
}
