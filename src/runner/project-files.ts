// The files in which a repository says how it is to be worked on.

export const CONFIG_FILE = 'workboard.config.json';
export const PROMPT_FILE = 'workboard.prompt.md';

export function isProjectFile(path: string): boolean {
  return [CONFIG_FILE, PROMPT_FILE].includes(path.slice(path.lastIndexOf('/') + 1));
}
