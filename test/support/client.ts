import { setTimeout as sleep } from 'node:timers/promises';
import supertest from 'supertest';

export const KEY = 'the-security-key-for-tests';

/** Waits until the probe gives something truthy, and gives that. */
export async function until(probe, ms = 30_000) {
  for (const deadline = Date.now() + ms; Date.now() < deadline; await sleep(20)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Never came true: ${probe}`);
}

/** Supertest requests to a running server, with a bearer token if one is given. */
export function clientOf(url, token) {
  const send = (method) => (path, body) => {
    const request = supertest(url)[method](path);
    if (token) request.set('Authorization', `Bearer ${token}`);
    return body === undefined ? request : request.send(body);
  };
  const post = send('post');
  return {
    url,
    get: send('get'),
    post,
    put: send('put'),
    delete: send('delete'),
    as: (other) => clientOf(url, other),
    run: (tool, args = {}) => post(`/mcp/server/tools/${tool}/run`, { arguments: args }),
    ready: () => until(async () => (await supertest(url).get('/ready')).ok),
    async startTask(body, workspace = 'acme') {
      const path = `/workspaces/${workspace}/agent-runtime-tasks`;
      return grantOf(await post(path, { agent_id: 'support-agent', ...body }), url);
    },
    endTask: (task, body) =>
      post(`/workspaces/${task.workspace_id}/agent-runtime-tasks/${task.id}/end`, body),
  };
}

/** A started task, with requests under its grant. `at` sends them to another replica. */
function grantOf(reply, url) {
  if (reply.status !== 201) throw new Error(`The task did not start: ${reply.status} ${reply.text}`);
  const task = reply.body;
  const path = `/workspaces/${task.workspace_id}/agents/${task.agent_id}`;
  const { post } = clientOf(url, task.runtime_grant);
  const send = (body) => post(`${path}/mcp/http`, body);
  const rpc = (method, params) => send({ jsonrpc: '2.0', id: 1, method, params });
  const trySubtask = (body) => post(`${path}/subtasks`, { agent_id: task.agent_id, ...body });
  return {
    ...task,
    path,
    send,
    rpc,
    call: (name, args = {}, more = {}) => rpc('tools/call', { name, arguments: args, ...more }),
    list: async () => (await rpc('tools/list')).body.result.tools,
    trySubtask,
    subtask: async (body) => grantOf(await trySubtask(body), url),
    at: (other) => grantOf(reply, other.url),
  };
}
