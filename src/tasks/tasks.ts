import { Inject, Injectable } from '@nestjs/common';
import { CONFIG, type Config } from '../config/schema.js';
import type { Caller } from '../model/caller.js';
import { Failure } from '../model/failure.js';
import { ADMIN, holds, insufficientScope, isAdmin } from '../model/scopes.js';
import { page, type Page, type PageRequest } from '../store/page.js';
import { Store } from '../store/store.js';
import type { Db, TaskRow } from '../store/tables.js';
import { isRunning } from './ledger.js';
import { taskView, type EndState, type TaskView } from './task-view.js';

export interface TaskFilter extends PageRequest {
  state?: string;
  parent_id?: string;
}

/** Reads, renews and ends tasks. */
@Injectable()
export class Tasks {
  constructor(
    @Inject(CONFIG) private readonly config: Config,
    private readonly store: Store,
  ) {}

  read(workspaceId: string, id: string): Promise<TaskView> {
    return this.store.query(async (db) => taskView(await this.find(db, workspaceId, id)));
  }

  list(workspaceId: string, filter: TaskFilter): Promise<Page<TaskView>> {
    return this.store.query((db) => {
      const { state, parent_id } = filter;
      let query = db.selectFrom('tasks').selectAll().where('workspace_id', '=', workspaceId);
      if (parent_id) query = query.where('parent_id', '=', parent_id);
      if (state === 'running' || state === 'expired') {
        query = query
          .where('state', '=', 'running')
          .where('expires_at', state === 'running' ? '>' : '<=', Date.now());
      } else if (state) query = query.where('state', '=', state);
      return page(query, filter, taskView);
    });
  }

  /** The first thousand workspaces that have tasks, among those given or else all. */
  workspaces(among?: string[]): Promise<{ id: string }[]> {
    return this.store.query((db) => {
      const query = db
        .selectFrom('tasks')
        .select('workspace_id as id')
        .distinct()
        .orderBy('workspace_id')
        .limit(1000);
      return (among ? query.where('workspace_id', 'in', among) : query).execute();
    });
  }

  renew(caller: Caller, workspaceId: string, id: string, ttlSeconds: number): Promise<TaskView> {
    return this.store.transaction(async (tx) => {
      const { row, parentExpiry, subtree } = await this.lockTree(tx, workspaceId, id);
      const missing = (JSON.parse(row.needs) as string[]).filter((scope) => !holds(caller, scope));
      if (missing.length > 0) throw insufficientScope(missing);
      if (row.user_id !== caller.userId && !isAdmin(caller)) throw insufficientScope([ADMIN]);
      if (!isRunning(row))
        throw new Failure('conflict', `The task is ${taskView(row).state}, so it cannot be renewed.`);
      const latest = row.created_at + this.config.gateway.maxTtlSeconds * 1000;
      const expires_at = Math.min(Date.now() + ttlSeconds * 1000, latest, parentExpiry);
      const moved = subtree
        .filter((task) => task.id === id || task.expires_at > expires_at)
        .map((task) => task.id);
      await tx.updateTable('tasks').set({ expires_at }).where('id', 'in', moved).execute();
      return taskView({ ...row, expires_at });
    });
  }

  /** Ends the task and cancels its subtasks. A task that is already over stays as it is. */
  end(workspaceId: string, id: string, state: EndState): Promise<TaskView> {
    return this.store.transaction(async (tx) => {
      const { row, subtree } = await this.lockTree(tx, workspaceId, id);
      if (!isRunning(row)) return taskView(row);
      const ended_at = Date.now();
      const running = subtree.filter(isRunning).map((task) => task.id);
      await tx
        .updateTable('tasks')
        .set((row) => ({
          ended_at,
          state: row.case('id').when(id).then<string>(state).else('cancelled').end(),
        }))
        .where('id', 'in', [id, ...running])
        .execute();
      return taskView({ ...row, state, ended_at });
    });
  }

  private async find(db: Db, workspace_id: string, id: string): Promise<TaskRow> {
    const row = await db
      .selectFrom('tasks')
      .selectAll()
      .where((where) => where.and({ id, workspace_id }))
      .executeTakeFirst();
    if (!row) throw new Failure('not_found', 'This workspace has no such task.');
    return row;
  }

  private async lockTree(
    tx: Db,
    workspaceId: string,
    id: string,
  ): Promise<{
    row: TaskRow;
    parentExpiry: number;
    subtree: Pick<TaskRow, 'id' | 'state' | 'expires_at'>[];
  }> {
    const { root_id } = await this.find(tx, workspaceId, id);
    const tree = tx
      .selectFrom('tasks')
      .select(['id', 'lineage', 'state', 'expires_at'])
      .where('root_id', '=', root_id);
    await tree.orderBy('id').$call(this.store.lockingRows).execute();
    // Read again, to see a subtask that was started while we waited for the locks.
    const [members, row] = [await tree.execute(), await this.find(tx, workspaceId, id)];
    return {
      row,
      parentExpiry: members.find((task) => task.id === row.parent_id)?.expires_at ?? Infinity,
      subtree: members.filter(({ lineage }) => lineage.includes(id)),
    };
  }
}
