// The pieces that replies are printed from.
import { oneLine } from '../protocol/text.js';

export type Line = string | false | null | undefined;

export const lines = (...parts: Line[]): string => parts.filter(Boolean).join('\n');
/** Indented, so that users' text cannot pass for a line of ours. */
export const block = (text: string): string => text.trimEnd().replace(/^/gm, '    ');
export const field = (label: string, value: Line): Line => value && `  ${label}: ${oneLine(value)}`;
export const section = (label: string, rows: readonly string[]): Line =>
  rows.length > 0 && `  ${label}:\n${block(rows.join('\n'))}`;
