// The kernel's socket tables. Sockets are named as in /proc/PID/fd: `socket:[4027]`.
import { closeSync, readSync, writeSync } from 'node:fs';
import { readProc } from './procfs.js';
import { loadSyscalls } from './syscalls.js';

const TCP_STATE = { ESTABLISHED: '01', LISTEN: '0A' };

/** The local port of each TCP socket in that state, in the network namespace of `pid`. */
export function readTcpSockets(pid: number, state: keyof typeof TCP_STATE): Map<string, number> {
  const ports = new Map<string, number>();
  for (const line of (readProc(`${pid}/net/tcp`) + readProc(`${pid}/net/tcp6`)).split('\n')) {
    const [, local = '', , code, , , , , , inode] = line.trim().split(/ +/);
    if (code === TCP_STATE[state]) ports.set(`socket:[${inode}]`, Number.parseInt(local.slice(-4), 16));
  }
  return ports;
}

// From linux/netlink.h and linux/unix_diag.h.
const SOCK_DIAG_BY_FAMILY = 20;
const NLM_F_REQUEST_DUMP = 0x301;
const AF_UNIX = 1;
const ESTABLISHED_ONLY = 1 << 1;
const UDIAG_SHOW_PEER = 4;
const UNIX_DIAG_PEER = 2;

/** The other end of each connected Unix socket. Empty without the native binding. */
export function readUnixSocketPeers(): Map<string, string> {
  const peers = new Map<string, string>();
  const fd = loadSyscalls()?.openSocketDiagnostics() ?? -1;
  if (fd < 0) return peers;
  try {
    const header = [40, SOCK_DIAG_BY_FAMILY | (NLM_F_REQUEST_DUMP << 16), 0, 0];
    writeSync(fd, Uint32Array.of(...header, AF_UNIX, ESTABLISHED_ONLY, 0, UDIAG_SHOW_PEER, 0, 0));
    const reply = Buffer.alloc(65_536);
    for (let size = readSync(fd, reply); size > 0; size = readSync(fd, reply)) {
      for (let messageOffset = 0; messageOffset < size; messageOffset += reply.readUInt32LE(messageOffset)) {
        // Any other message is the end of the list, or an error.
        if (reply.readUInt16LE(messageOffset + 4) !== SOCK_DIAG_BY_FAMILY) return peers;
        const readSocketName = (offset: number): string => `socket:[${reply.readUInt32LE(messageOffset + offset)}]`;
        if (reply.readUInt16LE(messageOffset + 34) === UNIX_DIAG_PEER)
          peers.set(readSocketName(20), readSocketName(36));
      }
    }
  } catch {
    // A sandbox may refuse the request.
  } finally {
    closeSync(fd);
  }
  return peers;
}
