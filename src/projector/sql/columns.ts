// The class of every column: that of the most guarded field of an entry which it can hold. The views add no data.
import { BOARD_FIELDS } from '../../journal/privacy.js';
import type { FieldClass } from '../../log/classes.js';
import type { Table } from './board-rows.js';

/** For each field, the columns that are made from it, apart by white space. `type` stands for what the fold works out. */
const SOURCES: Record<Table | 'source' | 'migrations' | 'followed', Record<string, string>> = {
  source: { board: 'namespace', type: 'only_row synced_at' },
  migrations: { type: 'version applied_at' },
  followed: { board: 'board' },
  boards: {
    board: 'board problem',
    type: 'seq state',
    id: 'digest erasures',
    actor: 'opened_by',
    'hlc.ms': 'opened_at closed_at',
    'body.land': 'settings',
    'body.worker': 'void_costs',
    'text.room': 'room',
    'text.reason': 'record needs',
  },
  questions: {
    board: 'board',
    type: 'kind status asked_by_items',
    actor: 'answered_by',
    'hlc.ms': 'asked_at answered_at',
    'body.question_id': 'question',
    'text.question': 'text',
    'text.evidence': 'evidence',
    'text.answer': 'answer',
  },
  items: {
    board: 'board',
    item: 'item prerequisites part_of spawned_from',
    type: 'ordinal state ready result_fence fate reverted',
    actor: 'posted_by decided_by verified_by passed_by',
    'hlc.ms': 'posted_at state_since decided_at',
    'body.component': 'component',
    'body.needs': 'needs',
    'body.touches': 'touches',
    'body.question_id': 'question',
    'body.disposition': 'disposition',
    'body.key': 'not_delivered duplicate_risk',
    'text.title': 'title',
    'text.detail': 'detail',
    'text.data': 'data',
    'text.brief': 'brief',
    'text.reason': 'reason unchanged',
    'text.evidence': 'evidence verdict_evidence',
  },
  landing: {
    board: 'board',
    item: 'item',
    type: 'status checked reworks conflicts failed_checks',
    'hlc.ms': 'landed_at',
    'body.commit': 'commit revert_commit',
    'body.check.tree': 'check_tree',
    'body.check.log_sha256': 'check_log_sha256',
    'text.command': 'check_command',
    'text.changed': 'changed_files',
    'text.reason': 'reason need',
  },
  attempts: {
    board: 'board',
    item: 'item',
    type: 'fence number live_claims outcome stalls stalls_measured settled_as sent_back discarded counts',
    actor: 'actor stopped_by',
    'hlc.ms': 'started_at ended_at',
    'body.attempt': 'attempt',
    'body.worker': 'worker',
    'body.cost.micro_usd': 'usd priced cap_usd',
    'body.cost.tokens': 'tokens',
    'body.base': 'base',
    'body.trace.log_sha256': 'log_sha256',
    'body.trace.check.passed': 'check_passed',
    'body.trace.check.tree': 'check_tree',
    'text.reason': 'reason',
    'text.note': 'note',
    'text.artifacts': 'artifacts',
    'text.changed': 'changed',
    'text.message': 'stop_message',
    'text.agent': 'agent',
    'text.session': 'session',
    'text.command': 'check_command',
  },
  effects: {
    board: 'board',
    item: 'item',
    type: 'seq',
    actor: 'resolved_by',
    'body.key': 'key',
    'body.attempt': 'attempt',
    'body.status': 'status',
    'body.accept_duplicate_risk': 'accepted_duplicate_risk',
    'text.ref': 'ref',
    'text.evidence': 'evidence',
  },
  addenda: {
    board: 'board',
    item: 'item',
    type: 'number kind seq delivered verified checked asserted unknown_attempts',
    id: 'digest',
    actor: 'by',
    'hlc.ms': 'at',
    'body.cost.micro_usd': 'usd',
    'body.cost.tokens': 'tokens',
    'text.note': 'text',
  },
  events: {
    board: 'board',
    item: 'item',
    type: 'seq type',
    id: 'id',
    actor: 'actor',
    op: 'op',
    'hlc.ms': 'at',
    'body.worker': 'body',
    // A refusal's wording may quote users' text.
    text: 'text conflict',
  },
};

const CLASSES = new Map(
  Object.entries(SOURCES).flatMap(([table, fields]) =>
    Object.entries(fields).flatMap(([field, columns]) =>
      columns.split(/\s+/).map((column) => [`${table}.${column}`, BOARD_FIELDS.classOf(field)] as const),
    ),
  ),
);

export function classOfColumn(table: string, column: string): FieldClass | undefined {
  return CLASSES.get(`${table}.${column}`);
}

/** The columns of a row that may be stored. */
export function classedColumns(table: Table, row: object = {}): string[] {
  return Object.keys(row).filter((column) => classOfColumn(table, column));
}

export function erasableColumns(table: Table): string[] {
  const columns = Object.values(SOURCES[table]).flatMap((names) => names.split(/\s+/));
  return columns.filter((column) => classOfColumn(table, column) === 'erasable');
}
