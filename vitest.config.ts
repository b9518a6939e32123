import { defineConfig } from 'vitest/config';

/** Tests that wait for no process and no timer. `npm run test:fast` runs them. */
const FAST_TESTS = [
  'test/architecture.test.ts',
  'test/{agents,analysis,core,input,storage}/**/*.test.ts',
  'test/monitor/{live-session,session-*}.test.ts',
  'test/output/{masking,report}/**/*.test.ts',
];
const E2E_TESTS = 'test/e2e/**/*.test.ts';
const PACKAGE_TESTS = 'test/package/**/*.test.ts';

const createProject = (name: string, include: string[], options = {}) => ({
  test: {
    name,
    include,
    setupFiles: ['test/support/private-home.ts'],
    testTimeout: 90_000,
    hookTimeout: 300_000,
    ...options,
  },
});

export default defineConfig({
  test: {
    globalSetup: ['test/support/build.ts'],
    maxWorkers: 2,
    projects: [
      createProject('fast', FAST_TESTS),
      createProject('process', ['test/**/*.test.ts'], { exclude: [...FAST_TESTS, E2E_TESTS, PACKAGE_TESTS] }),
      // Only these are retried: a real agent CLI has timeouts of its own, which a stalled runner can exceed.
      createProject('e2e', [E2E_TESTS], { retry: process.env.CI === undefined ? 0 : 1 }),
      createProject('package', [PACKAGE_TESTS]),
    ],
  },
});
