import { Module } from '@nestjs/common';
import { AuthModule } from '../auth/auth.module.js';
import { CallsModule } from '../calls/calls.module.js';
import { RegistryModule } from '../registry/registry.module.js';
import { SourcesModule } from '../sources/sources.module.js';
import { StoreModule } from '../store/store.module.js';
import { TelemetryModule } from '../telemetry/telemetry.module.js';
import { EarlyBody } from './early-body.js';
import { InfoController } from './info.controller.js';
import { Lifecycle } from './lifecycle.js';
import { PreflightController } from './preflight.controller.js';

@Module({
  imports: [AuthModule, CallsModule, RegistryModule, SourcesModule, StoreModule, TelemetryModule],
  controllers: [InfoController, PreflightController],
  providers: [Lifecycle, EarlyBody],
})
export class ServerModule {}
