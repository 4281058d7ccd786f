import type { Command } from 'commander';
import type { ListedUser } from '../../broker/users.js';
import { ROLES } from '../../protocol/roles.js';
import { dataDirOf, flagsOf, type GlobalFlags } from '../context.js';
import { addExamples, collectCommas } from '../flags.js';
import { moment } from '../moment.js';
import { outResult, say, usage } from '../output.js';

interface AddFlags extends GlobalFlags {
  role: string[];
  board?: string[];
  base?: string[];
  allBoards?: boolean;
  out?: string;
  print?: boolean;
  replace?: boolean;
  expires?: number;
}

function describeUser({ name, roles, boards, bases, namespace, expires, expired }: ListedUser): string {
  const onBases = bases ? `, and on the knowledge bases ${bases.join(', ')},` : '';
  const end = expires ? `, ${expired ? 'expired' : 'expires'} ${expires}` : '';
  return `${name}: ${roles.join(', ')} on ${boards.join(', ') || 'every board'}${onBases} in ${namespace}${end}`;
}

function notApplied(flags: GlobalFlags): string {
  return (
    `No embedded server with credentials is running on ${dataDirOf(flags)}: this takes effect when one starts. ` +
    "A server that someone else runs must be changed by its operator; see user add's --print."
  );
}

function notRecorded(flags: GlobalFlags): string {
  return `This is not on the audit stream yet: a service that runs with the data folder ${dataDirOf(flags)} will put it there.`;
}

async function add(name: string, flags: AddFlags): Promise<void> {
  if (flags.allBoards ? flags.board : !flags.board?.length)
    throw usage('name the boards that the user may use with --board, or else give --all-boards');
  const { addUser, cannotExpire } = await import('../../broker/users.js');
  if (flags.print && flags.expires !== undefined) throw cannotExpire();
  const { print, server } = flags;
  const { block, ...added } = await addUser(dataDirOf(flags), {
    name,
    roles: flags.role,
    boards: flags.board,
    bases: flags.base,
    namespace: flags.namespace,
    server,
    tlsCa: flags.tlsCa,
    foreign: print && server !== undefined,
    out: flags.out,
    replace: flags.replace,
    expires: flags.expires,
  });
  const summary = `Added ${describeUser(added.user)}, for ${added.server}\nIts credential, for --creds: ${added.file}`;
  outResult(flags, { ...added, block: print ? block : undefined }, print ? block : summary);
  if (print) say(`${summary}\nPut the entry in the server's authorization.users, and reload it.`);
  else if (!added.applied) say(notApplied(flags));
  if (!added.recorded) say(notRecorded(flags));
}

async function list(flags: GlobalFlags): Promise<void> {
  const { listUsers } = await import('../../broker/users.js');
  const users = listUsers(dataDirOf(flags));
  outResult(flags, { users }, users.map(describeUser).join('\n'));
  if (users.length === 0 && !flags.json)
    say('No users yet. Add one with: workboard user add NAME --role worker --board BOARD');
}

async function remove(name: string, flags: GlobalFlags): Promise<void> {
  const { removeUser } = await import('../../broker/users.js');
  const removed = await removeUser(dataDirOf(flags), name);
  outResult(flags, removed, `Removed ${name}`);
  if (!removed.applied) say(notApplied(flags));
  if (!removed.recorded) say(notRecorded(flags));
}

export function register(program: Command): void {
  const user = program.command('user').description('Add, list and remove credentials');
  const adding = user
    .command('add')
    .description('Add a user, and write the one file that it needs for --creds')
    .argument('<name>', 'the actor that the credential is bound to')
    .requiredOption('--role <roles>', `one or more of ${ROLES.join(', ')}`, collectCommas)
    .option('--board <boards>', 'the boards that it may use', collectCommas)
    .option('--all-boards', 'let it use every board, future ones too')
    .option(
      '--base <bases>',
      'the knowledge bases that it may use (default: those named as its boards)',
      collectCommas,
    )
    .option('-o, --out <file>', 'where to write the file (default: in the data folder)')
    .option('--expires <when>', 'end it after a duration such as 8h, or at a time', moment('from now'))
    .option('--replace', 'give an existing user a new secret and these rights; it keeps its expiry')
    .option('--print', 'print its entry, with its password, for a NATS server that someone else runs')
    .action((name: string, _flags, command: Command) => add(name, flagsOf<AddFlags>(command)));
  addExamples(adding, [
    'user add w1 --role worker --board ops --out w1.json',
    'user add w1 --role worker,poster --board ops --replace',
    'user add visitor --role auditor --all-boards --expires 7d',
    'user add w2 --role worker --all-boards --server tls://nats.example.com:4222 --print',
  ]);
  user
    .command('list')
    .description('List the users, without their secrets')
    .action((_flags, command: Command) => list(flagsOf(command)));
  user
    .command('remove')
    .description('Remove a user, cut its connections and end its waits')
    .argument('<name>')
    .action((name: string, _flags, command: Command) => remove(name, flagsOf(command)));
}
