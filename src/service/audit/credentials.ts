// Takes the changes of credentials from `workboard user`, which only the owner can send.
import type { Msg, NatsConnection, Subscription } from '@nats-io/transport-node';
import type { Logger } from 'pino';
import { SERVICE_ACTOR } from '../../log/envelope.js';
import { type CredentialChange, credentialChange } from '../../protocol/credential-change.js';
import { messageOf } from '../../protocol/errors.js';
import { credentialsSubject, mayReplyTo, OWNER } from '../../protocol/subjects.js';
import { QUEUE_GROUP } from '../intake.js';
import type { AccessLog } from './access-log.js';

export function recordChange(access: AccessLog, { op, kind, facts }: CredentialChange): Promise<void> {
  const actor = kind === 'expired' ? SERVICE_ACTOR : OWNER;
  return access.append(actor, op, { type: `credential_${kind}`, item: null, body: facts });
}

export function takeChanges(
  connection: NatsConnection,
  namespace: string,
  access: AccessLog,
  log: Logger,
): Subscription {
  const take = async (message: Msg): Promise<void> => {
    let ok = true;
    try {
      await recordChange(access, credentialChange.parse(message.json()));
    } catch (error) {
      log.warn({ reason: messageOf(error) }, 'a change of a credential is not on the audit stream yet');
      ok = false;
    }
    if (mayReplyTo(message.reply ?? '', OWNER) && !connection.isClosed())
      message.respond(JSON.stringify({ ok }));
  };
  return connection.subscribe(credentialsSubject(namespace), {
    queue: QUEUE_GROUP,
    callback: (error, message) => void (error || take(message).catch(() => {})),
  });
}
