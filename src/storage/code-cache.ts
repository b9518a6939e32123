import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Script } from 'node:vm';

export interface CachedBundle<Exports> {
  exports: Exports;
  /**
   * Saves the code compiled so far, if the cache directory is writable. A valid cache is replaced only by a run with a
   * higher `coverageRank`, i.e. one that executed more of the bundle.
   */
  saveCodeCache(coverageRank: number): void;
}

/**
 * Loads `file`, the ASCII source of a CommonJS module function, with V8's code cache: compilation is half of a short
 * process's time in it. V8 compiles lazily, so each `cacheKey` has a separate cache.
 */
export function loadCachedBundle<Exports>(file: string, cacheKey: string): CachedBundle<Exports> {
  const source = readFileSync(file, 'latin1');
  // V8 validates only the source length, not the machine. The build writes the bundle's hash on its first line.
  const hashHeader = Buffer.from(source.slice(0, source.indexOf('\n') + 1));
  const name = [basename(file), cacheKey, process.version, process.platform, process.arch].join('-');
  const cachePath = join(dirname(file), '..', '.cache', name);
  const cacheContents = verifyCopies(tryReadFile(cachePath));
  const cachedData = cacheContents?.subarray(0, hashHeader.length).equals(hashHeader)
    ? cacheContents.subarray(hashHeader.length + 1)
    : undefined;
  const script = new Script(source, { filename: file, cachedData });
  const module = { exports: {} as Exports };
  const requireModule = (id: string): unknown =>
    process.getBuiltinModule(id) ?? process.getBuiltinModule('node:module').createRequire(file)(id);
  script.runInThisContext()(module, requireModule, file);
  return {
    exports: module.exports,
    saveCodeCache(coverageRank) {
      if (cachedData && !script.cachedDataRejected && coverageRank <= (cacheContents?.[hashHeader.length] as number))
        return;
      // Processes in different pid namespaces can share the directory and a pid.
      const tempPath = `${cachePath}.${process.pid}.${Math.random().toString(36).slice(2)}`;
      try {
        mkdirSync(dirname(cachePath), { recursive: true });
        // An unwritable directory fails here, before the code is serialised.
        writeFileSync(tempPath, '', { mode: 0o644 });
        const entry = [hashHeader, Buffer.of(coverageRank), script.createCachedData()];
        writeFileSync(tempPath, Buffer.concat([...entry, ...entry]), { flush: true });
        renameSync(tempPath, cachePath);
      } catch {
        if (existsSync(tempPath)) rmSync(tempPath);
      }
    },
  };
}

/**
 * V8 does not check cached code, and crashes on damage. The file holds its entry twice, and this returns the entry if
 * both copies are equal. A checksum would be smaller, but loading `node:zlib` or `node:crypto` takes several
 * milliseconds, and the comparison a fraction of one.
 */
function verifyCopies(content: Buffer | undefined): Buffer | undefined {
  const entry = content?.subarray(0, content.length >> 1);
  return entry && content?.subarray(entry.length).equals(entry) ? entry : undefined;
}

function tryReadFile(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}
