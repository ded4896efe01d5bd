import { Module } from '@nestjs/common';
import { CallsModule } from '../calls/calls.module.js';
import { CredentialsModule } from '../credentials/credentials.module.js';
import { HttpModule } from '../http/http.module.js';
import { RegistryModule } from '../registry/registry.module.js';
import { StoreModule } from '../store/store.module.js';
import { TasksModule } from '../tasks/tasks.module.js';
import { AgentTools } from './agent-tools.js';
import { RunTasks } from './run-tasks.js';
import { Runs } from './runs.js';
import { Sessions } from './sessions.js';
import { Toolboxes } from './toolbox.js';

@Module({
  imports: [CallsModule, CredentialsModule, HttpModule, RegistryModule, StoreModule, TasksModule],
  providers: [AgentTools, Runs, RunTasks, Sessions, Toolboxes],
})
export class AgentsModule {}
