import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module.js';
import { ApprovalGate } from './approval-gate.js';
import { Approvals } from './approvals.js';

@Module({ imports: [StoreModule], providers: [ApprovalGate, Approvals], exports: [ApprovalGate, Approvals] })
export class ApprovalsModule {}
