import { Module } from '@nestjs/common';
import { AuthModule } from '../auth/auth.module.js';
import { CallsModule } from '../calls/calls.module.js';
import { RegistryModule } from '../registry/registry.module.js';
import { McpDoor } from './mcp-door.js';
import { GrantMcpController, McpController } from './mcp.controller.js';
import { ServerCardController } from './server-card.controller.js';
import { ServerCard } from './server-card.js';

@Module({
  imports: [AuthModule, CallsModule, RegistryModule],
  controllers: [McpController, GrantMcpController, ServerCardController],
  providers: [McpDoor, ServerCard],
  exports: [ServerCard],
})
export class McpModule {}
