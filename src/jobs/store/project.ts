import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { UsageError } from '../../core/usage-error.js';

const VCS_DIRECTORIES = ['.git', '.hg', '.jj', '.svn'];
const MANIFESTS = ['package.json', 'pyproject.toml', 'Cargo.toml', 'go.mod', 'pom.xml', 'Gemfile', 'composer.json'];

/** Returns the repository that contains `cwd`, else the nearest directory with a manifest, else `cwd`. */
export function findProject(cwd?: string): string {
  const startDirectory = resolveDirectory(cwd);
  // A dotfiles repository or package.json in the home or temporary directory does not define a project.
  const boundaries = [homedir(), tmpdir()]
    .filter((directory) => existsSync(directory))
    .map((directory) => realpathSync(directory));
  const candidates: string[] = [];
  for (
    let directory = startDirectory;
    directory !== dirname(directory) && !boundaries.includes(directory);
    directory = dirname(directory)
  ) {
    candidates.push(directory);
  }
  const findNearestWith = (names: string[]): string | undefined =>
    candidates.find((directory) => names.some((name) => existsSync(join(directory, name))));
  return findNearestWith(VCS_DIRECTORIES) ?? findNearestWith(MANIFESTS) ?? startDirectory;
}

export function resolveDirectory(path = '.'): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new UsageError(`"${path}" is not a directory`);
  return realpathSync.native(path);
}
