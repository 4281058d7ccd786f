import { z } from 'zod';
import * as field from '../fields.js';
import * as view from '../views.js';

/** A convener has every verb, so it is not listed. */
type GrantedRole = 'worker' | 'poster' | 'triage' | 'verifier' | 'lander' | 'auditor';

export interface Declaration {
  about: string;
  roles: readonly GrantedRole[] | 'all';
  request: z.ZodObject;
  reply: z.ZodType;
  /** False for a verb whose subject has `_` as its board. */
  onBoard?: false;
  /** Its subject may have `_` for every board. Only a credential for every board can send that. */
  orEveryBoard?: true;
  args?: readonly string[];
  examples: readonly string[];
}

const op = field.op.optional().describe('Makes a retry safe: the same `op` again gives the first outcome.');

/** The body of a verb that may store entries. */
export function write<T extends z.ZodRawShape>(shape: T): z.ZodObject<T & { op: typeof op }, z.core.$strict> {
  return z.strictObject({ ...shape, op }) as z.ZodObject<T & { op: typeof op }, z.core.$strict>;
}

/** The fields by which a worker names its claim. */
export const held = { item: field.item, attempt: field.attempt };

export const written = z.object({ seq: z.int(), replayed: z.boolean().optional() });
export const itemReply = written.extend({ item: view.item });
export const boardReply = written.extend({ board: view.board });
export const nextCursor = z.string().nullable().describe('Null on the last page.');
