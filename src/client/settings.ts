// A file of its own, so that a user's compiler need not read the NATS client's types.
export interface ConnectionSettings {
  /** URLs, separated by commas. One may carry `user:password@` or `token@`. */
  server?: string | undefined;
  /** The path of a Workboard credential file, a NATS .creds file or an nkey seed file. */
  creds?: string | undefined;
  token?: string | undefined;
  user?: string | undefined;
  password?: string | undefined;
  /** The paths of PEM files: the authority to trust, and a client certificate with its key. */
  tlsCa?: string | undefined;
  tlsCert?: string | undefined;
  tlsKey?: string | undefined;
  /** Starts with the TLS handshake. Left out, that is tried if a server that is to speak TLS stays silent. */
  tlsFirst?: boolean | undefined;
  /** The name of a context of the `nats` command, which fills in the settings that are left out. */
  context?: string | undefined;
  /** @internal The JetStream domain that holds the boards. */
  jsDomain?: string | undefined;
  /** @internal A context's inbox prefix. */
  inboxPrefix?: string | undefined;
}

export const DEFAULT_SERVER = 'nats://127.0.0.1:4222';
