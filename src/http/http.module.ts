import { Module } from '@nestjs/common';
import { Edge } from './edge.js';
import { Urls } from './urls.js';

@Module({ providers: [Edge, Urls], exports: [Edge, Urls] })
export class HttpModule {}
