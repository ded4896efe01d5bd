import type { Connection } from './connection.js';
import type { Connector } from './connector.js';
import { isDenial, NotSent } from './faults.js';

const MOST_CONNECTIONS = 64;

interface Slot {
  opening: Promise<Connection>;
  connection?: Connection;
  users: number;
}

export class CredentialRefused extends NotSent {}

/** A connection per credential value. Only idle ones are evicted; the source's concurrency cap bounds the rest. */
export class Pool {
  /** Least recently used first. */
  private readonly slots = new Map<string | undefined, Slot>();

  constructor(private readonly connector: Connector) {}

  async use<T>(credential: string | undefined, work: (connection: Connection) => Promise<T>): Promise<T> {
    const known = this.slots.get(credential);
    const slot = known && !known.connection?.lost ? known : { opening: this.open(credential), users: 0 };
    this.slots.delete(credential);
    this.slots.set(credential, slot);
    slot.users++;
    try {
      return await work((slot.connection = await slot.opening));
    } finally {
      slot.users--;
      if (!slot.connection && this.slots.get(credential) === slot) this.slots.delete(credential);
      this.evictDownTo(MOST_CONNECTIONS);
    }
  }

  evictDownTo(size: number): void {
    for (const [credential, { users, connection }] of this.slots) {
      if (this.slots.size <= size) return;
      if (users > 0) continue;
      this.slots.delete(credential);
      void connection?.close();
    }
  }

  private open(credential: string | undefined): Promise<Connection> {
    return this.connector.connect(credential).catch((error: unknown) => {
      throw isDenial(error) ? new CredentialRefused() : new NotSent();
    });
  }
}
