import { Module } from '@nestjs/common';
import { ApprovalsModule } from '../approvals/approvals.module.js';
import { CredentialsModule } from '../credentials/credentials.module.js';
import { RegistryModule } from '../registry/registry.module.js';
import { StoreModule } from '../store/store.module.js';
import { TelemetryModule } from '../telemetry/telemetry.module.js';
import { Admission } from './admission.js';
import { CallLog } from './call-log.js';
import { CallRecorder } from './call-recorder.js';
import { CallService } from './call.service.js';
import { Capacity } from './capacity.js';
import { Catalog } from './catalog.js';
import { Dispatcher } from './dispatcher.js';
import { Pruner } from './pruner.js';
import { Replays } from './replays.js';

const shared = [CallService, Catalog, CallLog, CallRecorder, Capacity, Pruner];

@Module({
  imports: [StoreModule, RegistryModule, CredentialsModule, ApprovalsModule, TelemetryModule],
  providers: [...shared, Admission, Dispatcher, Replays],
  exports: shared,
})
export class CallsModule {}
