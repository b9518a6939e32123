import { existsSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import type { RunnerRequest } from './launch.js';
import { runJob } from './run.js';

// stdin closes when the caller has acquired the job's name, has lost the race for it, or has exited.
const request = (await json(process.stdin)) as RunnerRequest;
if (existsSync(request.directory)) await runJob(request);
