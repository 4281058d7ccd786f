// The NATS client, for the code that every command loads.
// `import` would scan all of that CommonJS package for its names first, which is an eighth of a `claim`'s time.
import { createRequire } from 'node:module';

export const nats: typeof import('@nats-io/transport-node') = createRequire(import.meta.url)(
  '@nats-io/transport-node',
);
