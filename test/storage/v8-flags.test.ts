import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';

const SOURCE = new URL('../../src/storage/v8-flags.ts', import.meta.url).href;

// Otherwise V8 rejects the code cache that is saved afterwards, and every run recompiles and saves it.
test('limitHeapGrowth can be undone, and V8 knows its flags', () => {
  const script = `
    import { cachedDataVersionTag } from 'node:v8';
    import { limitHeapGrowth } from ${JSON.stringify(SOURCE)};
    const usual = cachedDataVersionTag();
    limitHeapGrowth()();
    console.log(cachedDataVersionTag() === usual);`;
  const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' });
  expect({ stdout, stderr }).toEqual({ stdout: 'true\n', stderr: '' });
});
