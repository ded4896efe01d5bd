import type { ReactNode } from 'react';
import { SWRConfig } from 'swr';
import { Link, Redirect, Route, Router, Switch } from 'wouter';
import { InfoContext, useLive } from '../api/queries';
import { useToken } from '../api/token';
import type { Info } from '../api/wire';
import { ApprovalsView } from '../approvals/approvals-view';
import { CallsView } from '../calls/calls-view';
import { NewTaskView } from '../tasks/new-task-view';
import { TaskView } from '../tasks/task-view';
import { TasksView } from '../tasks/tasks-view';
import { ToolsView } from '../tools/tools-view';
import { Empty, Loaded } from '../ui/states';
import { View } from '../ui/view';
import { Navigation } from './navigation';
import { SignIn } from './sign-in';

const BASE = new URL(document.baseURI).pathname.slice(0, -1);

export function App(): ReactNode {
  const token = useToken();
  const { data: info, ...query } = useLive<Info>('/info', 60);
  if (!info) {
    return (
      <main className="doorstep">
        <Loaded query={query}>{() => null}</Loaded>
      </main>
    );
  }
  const locked = !token && (info.auth_mode !== 'none' || info.mcp.oauth !== null);
  return (
    <InfoContext value={info}>
      {locked ? (
        <SignIn />
      ) : (
        // A cache of its own for each sign-in: nothing read with one token is shown under the next.
        <SWRConfig key={token} value={{ provider: () => new Map() }}>
          <Router base={BASE}>
            <Navigation />
            <main>
              <Views />
            </main>
          </Router>
        </SWRConfig>
      )}
    </InfoContext>
  );
}

function Views(): ReactNode {
  return (
    <Switch>
      <Route path="/tools/:name?">{({ name }) => <ToolsView name={name} />}</Route>
      <Route path="/new-task" component={NewTaskView} />
      <Route path="/tasks/:workspace/:id">{(params) => <TaskView key={params.id} {...params} />}</Route>
      <Route path="/tasks/:workspace?">{({ workspace }) => <TasksView workspace={workspace} />}</Route>
      <Route path="/approvals" component={ApprovalsView} />
      <Route path="/calls" component={CallsView} />
      <Route path="/">
        <Redirect to="/tools" replace />
      </Route>
      <Route>
        <View title="Not found">
          <Empty title="The console has no such page">
            Check the address, or go to <Link href="/tools">the tools</Link>.
          </Empty>
        </View>
      </Route>
    </Switch>
  );
}
