import { runCleanup } from './cleanup.js';

process.title = 'stuckwatch-keep';
const [ownership, policy] = JSON.parse(process.env.STUCKWATCH_CLEANUP as string);
await runCleanup(ownership, policy);
