import { Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { CredentialsModule } from '../credentials/credentials.module.js';
import { RegistryModule } from '../registry/registry.module.js';
import { FunctionLoader } from './functions/function-loader.js';
import { SourceLoader } from './source-loader.js';

@Module({
  imports: [DiscoveryModule, RegistryModule, CredentialsModule],
  providers: [FunctionLoader, SourceLoader],
  exports: [SourceLoader],
})
export class SourcesModule {}
