import { chmodSync, copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { zstdCompressSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createLogTail } from '../../src/monitor/stored-log.js';
import { scan } from '../../src/scan/scan.js';
import { createTempDirectory, getFixturePath } from '../support/cli.js';

const OPENCODE = { fixture: 'opencode-1.19.5', name: 'opencode.db', agent: 'opencode' };
const OPENCLAW = { fixture: 'openclaw-2026.9.6', name: 'openclaw-agent.sqlite', agent: 'openclaw' };

/** Returns a store with one session that ends on an abandoned wait, and its open writer. */
function createStore({ fixture, name }) {
  const path = join(createTempDirectory(), name);
  const writer = new DatabaseSync(path);
  onTestFinished(() => writer[Symbol.dispose]());
  writer.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;');
  writer.exec(readFileSync(getFixturePath(`stores/${fixture}.sql`), 'utf8'));
  return { path, writer };
}

const scanSessions = async (path, options = {}) => (await scan(path, options)).sessions;

describe.for([OPENCODE, OPENCLAW])('$fixture', (setup) => {
  const expected = { agent: setup.agent, verdict: 'abandoned', usage: { tokens: 3150 }, notices: [] };

  test('is found in a directory, and read while its writer is in a transaction', async () => {
    const { path, writer } = createStore(setup);
    writeFileSync(join(dirname(path), 'other.db'), 'not a database');
    writer.exec('BEGIN IMMEDIATE; CREATE TABLE uncommitted (id)');
    const sessions = await scanSessions(dirname(path));
    expect(sessions).toMatchObject([{ ...expected, file: `${path}#${sessions[0].sessionId}` }]);
    expect(await scanSessions(sessions[0].file)).toEqual(sessions);
    writer.exec('COMMIT');
    expect(writer.prepare('PRAGMA wal_checkpoint(TRUNCATE)').get()).toMatchObject({ busy: 0 });
  });

  test('a read-only copy with another name is read, and no file is created or changed', async () => {
    const { path, writer } = createStore(setup);
    writer.close();
    const copy = join(createTempDirectory(), 'backup #1?.sqlite3');
    copyFileSync(path, copy);
    chmodSync(copy, 0o444);
    expect(await scanSessions(copy)).toMatchObject([expected]);
    expect(readdirSync(dirname(copy))).toHaveLength(1);
    expect(readFileSync(copy).equals(readFileSync(path))).toBe(true);
  });

  test('a later `since` selects no session', async () => {
    expect(await scanSessions(createStore(setup).path, { since: new Date(4e12) })).toEqual([]);
  });
});

test.for([
  [OPENCODE, "INSERT INTO migration VALUES ('20990101000000_future')", 'part', '20990101000000_future'],
  [OPENCLAW, 'PRAGMA user_version = 99', 'transcript_events', '99'],
])('an unknown schema version is named: %j', async ([setup, migration, table, version]) => {
  const { path, writer } = createStore(setup);
  const message = expect.stringContaining(`unknown schema version ${version}`);
  writer.exec(migration);
  expect(await scanSessions(path)).toMatchObject([{ verdict: 'abandoned', notices: [message] }]);
  writer.exec(`ALTER TABLE ${table} RENAME TO renamed`);
  expect(await scanSessions(path)).toMatchObject([{ verdict: 'unknown', unreadable: true, reason: message }]);
});

test.for([
  ['another program', (path) => new DatabaseSync(path).exec('CREATE TABLE t (id)'), 'not the session store'],
  ['no database', (path) => writeFileSync(path, 'text\n'.repeat(1000)), 'not a database'],
])('a .db file of %s is unreadable, with the cause', async ([, create, cause]) => {
  const path = join(createTempDirectory(), 'data.db');
  create(path);
  expect(await scanSessions(path)).toMatchObject([{ unreadable: true, reason: expect.stringContaining(cause) }]);
});

test('OpenClaw: compressed events give the same report, and a damaged one is reported', async () => {
  const { path, writer } = createStore(OPENCLAW);
  const sessions = await scanSessions(path);
  writer.function('compress', (json) => zstdCompressSync(json));
  writer.exec('UPDATE transcript_events SET event_zstd = compress(event_json), event_json = NULL');
  expect(await scanSessions(path)).toEqual(sessions);
  writer.exec("UPDATE transcript_events SET event_zstd = X'0011223344556677' WHERE seq = 7");
  expect(await scanSessions(path)).toMatchObject([{ notices: [expect.stringContaining('Only part of the input')] }]);
});

test('OpenCode: rows that are updated in place are followed as the records of a finished session', () => {
  const { path, writer } = createStore(OPENCODE);
  const sessionPath = `${path}#${writer.prepare('SELECT id FROM session').get().id}`;
  const follow = () => {
    const lines = [];
    return {
      lines,
      poll: createLogTail(sessionPath, { onData: (chunk) => lines.push(`${chunk}`), onReset() {} }).poll,
    };
  };
  const finished = follow();
  finished.poll();

  writer.exec(`
    CREATE TABLE all_messages AS SELECT * FROM message; DELETE FROM message;
    CREATE TABLE all_parts AS SELECT * FROM part; DELETE FROM part`);
  const live = follow();
  const runAndPoll = (sql, id) => {
    writer.prepare(sql).run(id);
    live.poll();
  };
  for (const message of writer.prepare('SELECT id FROM all_messages ORDER BY id').all()) {
    runAndPoll('INSERT INTO message SELECT * FROM all_messages WHERE id = ?', message.id);
    for (const { id } of writer.prepare('SELECT id FROM all_parts WHERE message_id = ? ORDER BY id').all(message.id)) {
      writer.prepare('INSERT INTO part SELECT * FROM all_parts WHERE id = ?').run(id);
      for (const status of ['pending', 'running'])
        runAndPoll(
          `UPDATE part SET data = json_remove(json_replace(data, '$.state.status', '${status}'), '$.time.end') WHERE id = ?`,
          id,
        );
      runAndPoll('UPDATE part SET data = (SELECT data FROM all_parts WHERE id = part.id) WHERE id = ?', id);
    }
  }
  expect(live.lines).toEqual(finished.lines);
  expect(live.lines).toHaveLength(13);
});
