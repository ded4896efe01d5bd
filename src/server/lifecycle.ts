import { setTimeout as sleep } from 'node:timers/promises';
import {
  Inject,
  Injectable,
  type BeforeApplicationShutdown,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
} from '@nestjs/common';
import { CallRecorder } from '../calls/call-recorder.js';
import { Capacity } from '../calls/capacity.js';
import { Pruner } from '../calls/pruner.js';
import { CONFIG, type Config } from '../config/schema.js';
import { Failure } from '../model/failure.js';
import { ToolRegistry } from '../registry/tool-registry.js';
import { SourceLoader } from '../sources/source-loader.js';
import { Store } from '../store/store.js';
import { Tracing } from '../telemetry/tracing.js';

const PATIENCE_MS = 10_000;

/** The order of starting and stopping, in one place. */
@Injectable()
export class Lifecycle implements OnApplicationBootstrap, BeforeApplicationShutdown, OnApplicationShutdown {
  private state: 'starting' | 'serving' | 'shutting down' = 'starting';

  constructor(
    @Inject(CONFIG) private readonly config: Config,
    private readonly sources: SourceLoader,
    private readonly registry: ToolRegistry,
    private readonly capacity: Capacity,
    private readonly recorder: CallRecorder,
    private readonly pruner: Pruner,
    private readonly tracing: Tracing,
    private readonly store: Store,
  ) {}

  async requireReady(): Promise<void> {
    if (this.state !== 'serving') throw new Failure('unavailable', `Toolbooth is ${this.state}.`);
    await this.store.ping();
  }

  async onApplicationBootstrap(): Promise<void> {
    await this.sources.start();
    this.pruner.start();
    void Promise.race([this.registry.tried(), sleep(PATIENCE_MS, undefined, { ref: false })]).then(() => {
      if (this.state === 'starting') this.state = 'serving';
    });
  }

  /** The server still listens here, so that a balancer sees `/ready` fail before any call does. */
  async beforeApplicationShutdown(): Promise<void> {
    const drainMs = this.state === 'serving' ? this.config.server.drainSeconds * 1000 : 0;
    this.state = 'shutting down';
    this.pruner.stop();
    await sleep(drainMs);
    await this.capacity.close();
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.allSettled([this.recorder.close(), this.registry.stop(), this.tracing.stop()]);
    await this.store.close();
  }
}
