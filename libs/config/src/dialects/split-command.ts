/**
 * Entries written for Cursor often have a whole command line in `command`. Only one that starts with a
 * bare program name is split: `C:\Program Files\tool.exe` is one path.
 */
export function splitCommand(command: string): string[] {
  return /^[\w.-]+\s/.test(command) ? command.split(/\s+/) : [command];
}

/** Whether splitting at spaces would give other arguments than a shell does. */
export function needsShell(command: string): boolean {
  const references = command.match(/\$\{[^}]*/g) ?? [];
  return /["'`|&;<>]|\\\s/.test(command) || references.some((reference) => /\s/.test(reference));
}
