import { Module } from '@nestjs/common';
import { CONFIG, type Config } from '../config/schema.js';
import { Log } from '../logging/log.js';
import { Store } from './store.js';

@Module({
  providers: [
    {
      provide: Store,
      inject: [CONFIG, Log],
      useFactory: (config: Config, log: Log) => Store.open(config.database, log),
    },
  ],
  exports: [Store],
})
export class StoreModule {}
