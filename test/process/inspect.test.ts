import { afterEach, describe, expect, test, vi } from 'vitest';
import {
  findHeldChannels,
  getBytesWritten,
  getListeningPorts,
  getWorkingDirectory,
  hasConnections,
  isReadingStdin,
  listOpenFiles,
} from '../../src/process/inspect.js';
import { waitUntil } from '../support/cli.js';
import { buildSleepCommand, createProcessFixture, isLinux, isProgramMissing } from './process-fixture.js';

afterEach(() => vi.unstubAllEnvs());

describe.for(['', 'ps'])('with STUCKWATCH_FALLBACK=%s', (fallback) => {
  const it = test.skipIf((fallback === 'ps' || !isLinux) && isProgramMissing('lsof'));

  it('lists open files and the working directory', async () => {
    const { dir, start, waitForPidFile } = createProcessFixture();
    start(['sh', '-c', `: >in; ${buildSleepCommand('pid')} 5<in 6>out`]);
    const { pid } = await waitForPidFile('pid');
    await waitUntil(() => listOpenFiles(pid).some(({ fd, target }) => fd === 1 && !target.endsWith('/pid')));
    vi.stubEnv('STUCKWATCH_FALLBACK', fallback);
    expect(listOpenFiles(pid, [5, 6])).toEqual([
      { fd: 5, target: `${dir}/in`, writable: false },
      { fd: 6, target: `${dir}/out`, writable: true },
    ]);
    expect(getWorkingDirectory(pid)).toBe(dir);
  });

  it('finds listening ports and connections', async () => {
    const { start } = createProcessFixture();
    const server = start([
      'node',
      '-e',
      `net.createServer().listen(0, '127.0.0.1', function () { console.log('' + this.address().port) })`,
    ]);
    const port = Number(await waitUntil(() => server.output.stdout));
    vi.stubEnv('STUCKWATCH_FALLBACK', fallback);
    expect(hasConnections(server.pid)).toBe(false);
    const client = start(['node', '-e', `net.connect(${port}, '127.0.0.1')`]);
    await waitUntil(() => hasConnections(client.pid));
    expect(getListeningPorts([server.pid, client.pid])).toEqual(new Map([[server.pid, [port]]]));
  });
});

describe.runIf(isLinux)('from /proc', () => {
  test('a pipe is held by its writer, not by another reader', async () => {
    const { start, waitForPidFile } = createProcessFixture();
    start([
      'sh',
      '-c',
      `sh -c 'echo $$ >writer; exec sleep 300' 2>&- | { exec 3<&0; ${buildSleepCommand('other')} <&3 & ${buildSleepCommand('reader')}; } >/dev/null 2>&1`,
    ]);
    const [writer, reader, other] = await Promise.all([
      waitForPidFile('writer'),
      waitForPidFile('reader'),
      waitForPidFile('other'),
    ]);
    await waitUntil(() => listOpenFiles(writer.pid, [1])[0]?.target.startsWith('pipe:'));
    expect(findHeldChannels(writer.pid, [reader.pid])).toContainEqual({ fd: 1, kind: 'pipe', readerPid: reader.pid });
    expect(findHeldChannels(other.pid, [reader.pid])).toEqual([]);
  });

  test("the socket pairs behind Node's pipes are matched to their other ends", () => {
    const { start } = createProcessFixture();
    const holder = start(['sleep', '300'], { stdio: ['ignore', 'pipe', 'ignore'] });
    const unrelated = start(['sleep', '300']);
    expect(findHeldChannels(holder.pid, [unrelated.pid, process.pid])).toEqual([
      { fd: 1, kind: 'socket', readerPid: process.pid },
    ]);
    expect(findHeldChannels(holder.pid, [unrelated.pid])).toEqual([]);
  });

  test('counts bytes written', async () => {
    const { start, waitForPidFile } = createProcessFixture();
    start(['sh', '-c', 'head -c 50000 /dev/zero >file; echo $$ >pid; read _']);
    expect(getBytesWritten((await waitForPidFile('pid')).pid)).toBeGreaterThanOrEqual(50_000);
  });

  test('distinguishes waiting for stdin from other waits', async () => {
    const { start } = createProcessFixture();
    const idle = start(['node', '-e', 'console.log(1); setTimeout(() => {}, 3e5)']);
    const readers = [start(['cat']), start(['node', '-e', 'process.stdin.resume()'])];
    await waitUntil(() => idle.output.stdout && readers.every(({ pid }) => isReadingStdin(pid)));
    expect(isReadingStdin(idle.pid)).toBe(false);
  });

  test('an exited process has no details', async () => {
    const { pid, exited } = createProcessFixture().start(['true']);
    await exited;
    expect([listOpenFiles(pid), getBytesWritten(pid), getWorkingDirectory(pid), isReadingStdin(pid)]).toEqual([
      [],
      undefined,
      undefined,
      undefined,
    ]);
  });
});
