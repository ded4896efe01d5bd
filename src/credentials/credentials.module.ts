import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module.js';
import { ConfigCredentials } from './config-credentials.js';
import { Credentials } from './credentials.js';
import { Vault } from './vault.js';

@Module({
  imports: [StoreModule],
  providers: [ConfigCredentials, Vault, Credentials],
  exports: [ConfigCredentials, Vault, Credentials],
})
export class CredentialsModule {}
