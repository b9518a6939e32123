/** Runs every command except `hook` without arguments. Resolves to the result of `runProgram`. */
export async function main(argv: string[]): Promise<boolean> {
  // The subreaper starts while the rest of the program loads.
  if (argv[0] === 'run') (await import('../process/wrapper/prestart.js')).prestartSubreaper();
  return (await import('./program.js')).runProgram(argv);
}
