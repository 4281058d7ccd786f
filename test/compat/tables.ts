// The SQL tables that a release's projector filled, as text.
import { Database } from '../../src/projector/sql/database.js';
import { MIGRATIONS, migrate } from '../../src/projector/sql/migrate.js';
import { schemasOf } from '../../src/projector/sql/schemas.js';
import type { TestDatabase } from '../sql/database.js';

type Rows = Record<string, object[]>;

export interface Tables {
  migrations: number;
  /** In the order in which they were made, which is one that their foreign keys allow. */
  tables: Rows;
  views: Rows;
}

/** The views whose rows do not go by the clock, each with its key. */
const ORDER: Record<string, string> = {
  boards: 'board',
  items: 'board, item',
  attempts: 'board, attempt',
  questions: 'board, question',
  effects: 'board, seq',
  events: 'board, seq',
  cost: 'board, by, name',
  dispositions: 'board, item',
  landing: 'board, item',
  addenda: 'board, number',
};

/** Of the tables (`r`) or the views (`v`) in a schema. */
async function rowsIn(db: TestDatabase, schema: string, kind: 'r' | 'v'): Promise<Rows> {
  const found = await db.run(
    `SELECT relname FROM pg_class WHERE relnamespace = '${schema}'::regnamespace AND relkind = '${kind}' ORDER BY oid`,
  );
  const rows: Rows = {};
  for (const { relname: name } of found) {
    if (kind === 'v' ? !ORDER[name] : name === 'migrations') continue;
    const order = kind === 'v' ? `ORDER BY ${ORDER[name]}` : '';
    const query = `SET LOCAL TIME ZONE 'UTC'; SELECT to_jsonb(t) AS row FROM ${schema}.${name} t ${order}`;
    rows[name] = (await db.run(query)).map(({ row }) => row);
  }
  return rows;
}

export const viewRows = (db: TestDatabase, schema: string) => rowsIn(db, schema, 'v');

export async function dumpTables(db: TestDatabase, schema: string): Promise<Tables> {
  const [{ migrations }] = await db.run(`SELECT max(version) AS migrations FROM ${schema}_store.migrations`);
  return { migrations, tables: await rowsIn(db, `${schema}_store`, 'r'), views: await viewRows(db, schema) };
}

/** Gives a new schema as the release left it. Its surface holds the migrations to the text that they had then. */
export async function loadTables(db: TestDatabase, { migrations, tables }: Tables) {
  const [schema, database] = [db.newSchema(), new Database(db.url)];
  await migrate(database, schemasOf(schema), MIGRATIONS.slice(0, migrations)).finally(() => database.end());
  const inserts = Object.entries(tables).map(([name, rows]) => {
    const table = `${schema}_store.${name}`;
    return `INSERT INTO ${table} SELECT * FROM jsonb_populate_recordset(NULL::${table}, $rows$${JSON.stringify(rows)}$rows$)`;
  });
  await db.run(inserts.join(';'));
  return schema;
}
