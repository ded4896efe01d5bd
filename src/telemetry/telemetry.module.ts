import { Module } from '@nestjs/common';
import { RegistryModule } from '../registry/registry.module.js';
import { StoreModule } from '../store/store.module.js';
import { Metrics } from './metrics.js';
import { Tracing } from './tracing.js';

@Module({
  imports: [RegistryModule, StoreModule],
  providers: [Metrics, { provide: Tracing, useFactory: () => Tracing.fromEnvironment(process.env) }],
  exports: [Metrics, Tracing],
})
export class TelemetryModule {}
