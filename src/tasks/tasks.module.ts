import { Module } from '@nestjs/common';
import { RegistryModule } from '../registry/registry.module.js';
import { StoreModule } from '../store/store.module.js';
import { Grants } from './grants.js';
import { TaskIssuer } from './task-issuer.js';
import { Tasks } from './tasks.js';

@Module({
  imports: [StoreModule, RegistryModule],
  providers: [Grants, TaskIssuer, Tasks],
  exports: [Grants, TaskIssuer, Tasks],
})
export class TasksModule {}
