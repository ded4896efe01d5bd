import { jest } from '@jest/globals';
import { modernHttp } from '../../../test/fixtures/upstreams/modern.js';
import { plainHttp } from '../../../test/fixtures/upstreams/plain-http.js';
import { eventually, modernStdio, plainStdio } from '../../../test/fixtures/upstreams/processes.js';
import { closing, readySource } from '../../../test/fixtures/upstreams/source.js';
import { textOf } from '../../model/tool.js';

const over = (wire) => async () => ({ url: (await closing(plainHttp({ wire }))).url });

describe.each([
  ['stdio', async () => plainStdio()],
  ['HTTP with event streams', over('events')],
  ['HTTP with JSON replies', over('json')],
  ['the older SSE', over('sse')],
])('a 2025 server over %s', (wire, settings) => {
  let upstream;
  beforeEach(async () => (upstream = await readySource(await settings())));
  afterEach(() => jest.useRealTimers());

  it('receives the arguments unchanged', async () => {
    const long = 'é'.repeat(200_000);
    for (const json of [
      '{}',
      '{"memo":null}',
      '{"__proto__":{"a":1},"where":{"constructor":1}}',
      `{"a":"${long}"}`,
    ]) {
      const { content, structuredContent } = await upstream.call('echo', JSON.parse(json));
      expect([textOf(content), JSON.stringify(structuredContent)]).toEqual([json, json]);
    }
  });

  it('gives every kind of block unchanged and in order, and its own _meta as metadata', async () => {
    const content = [
      { type: 'text', text: '007', annotations: { priority: 1 }, extra: null },
      { type: 'resource', resource: { uri: 'memo://1', text: 'hello' } },
      { type: 'image', data: 'AAAA', mimeType: 'image/png' },
      { type: 'audio', data: 'BBBB', mimeType: 'audio/wav' },
      { type: 'resource_link', uri: 'memo://2', name: 'two', _meta: { a: 1 } },
    ];
    const result = { content, isError: true, _meta: { cost: 3, 'io.modelcontextprotocol/x': 1 } };
    expect(await upstream.call('reply', { result })).toEqual({
      content,
      isError: true,
      metadata: { cost: 3 },
    });
  });

  it('wraps a structured result that is not an object, and refuses what is no result', async () => {
    const output = await upstream.call('reply', { result: { structuredContent: [1] } });
    expect(output).toEqual({ content: [], structuredContent: { result: [1] } });
    await expect(upstream.call('reply', { result: { content: 'text' } })).rejects.toMatchObject({
      code: 'tool_crashed',
    });
  });

  it('has its JSON-RPC error shown to the caller as a failed result', async () => {
    const { isError, content } = await upstream.call('refuse');
    expect([isError, textOf(content)]).toEqual([true, 'MCP error -32602: No such ticket']);
  });

  it('is told of a cancellation', async () => {
    const held = upstream.call('hold');
    await eventually(async () => expect((await upstream.inspect()).held).toBe(1));
    held.cancel();
    await expect(held).rejects.toMatchObject({ code: 'cancelled' });
    await eventually(async () => expect((await upstream.inspect()).cancelled).toBe(1));
  });

  it('gets the trace, and a progress token only if the caller wants progress', async () => {
    const trace = { traceparent: '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01' };
    expect((await upstream.inspect()).meta).toBeUndefined();
    const { meta, headers } = await upstream.inspect({ trace });
    expect(meta).toEqual(trace);
    if (wire.startsWith('HTTP')) expect(headers).toMatchObject(trace);
  });

  it('may take 75 seconds', async () => {
    jest.useFakeTimers({ doNotFake: ['setImmediate', 'nextTick', 'queueMicrotask'] });
    const held = upstream.call('hold');
    await eventually(async () => expect((await upstream.inspect()).held).toBe(1));
    jest.advanceTimersByTime(75_000);
    jest.useRealTimers();
    await upstream.call('release');
    expect(textOf((await held).content)).toBe('released');
  });

  it('fails a call whose result is oversized, and goes on serving', async () => {
    const code = wire.endsWith('SSE') ? 'outcome_unknown' : 'tool_crashed';
    await expect(upstream.call('big', { bytes: 6_000_000 })).rejects.toMatchObject({ code });
    await eventually(async () => expect((await upstream.inspect()).pid).toBeDefined());
  });

  if (wire.includes('JSON')) return;

  it('has its progress passed on', async () => {
    const seen = [];
    await upstream.call('count', {}, { progress: (...step) => seen.push(step) });
    expect(seen).toEqual([
      [1, 2, 'counting'],
      [2, 2, 'counting'],
    ]);
  });

  it('has a changed list reported, and an unchanged one not', async () => {
    await upstream.call('announce');
    await upstream.call('pause', { ms: 300 });
    await upstream.call('announce', { name: 'fresh' });
    await eventually(() => expect(upstream.names()).toContain('fresh'));
    expect(upstream.reports).toHaveLength(2);
  });
});

describe.each([
  ['stdio', async () => modernStdio],
  ['HTTP', async () => ({ url: (await closing(modernHttp())).url })],
])('a 2026-only server over %s', (_, settings) => {
  let upstream;
  beforeEach(async () => (upstream = await readySource(await settings())));
  const status = async () => textOf((await upstream.call('status')).content);

  it('gets the headers that its arguments ask for', async () => {
    for (const region of ['eu', ' Zürich\n', '', '=?base64?eA==?=']) {
      expect(await upstream.call('locate', { region })).toEqual({
        content: [{ type: 'text', text: region }],
      });
    }
    expect(upstream.reports).toHaveLength(1);
  });

  it('passes on progress, a cancellation and a changed list', async () => {
    const seen = [];
    await upstream.call('count', {}, { progress: (step) => seen.push(step) });
    expect(seen).toEqual([1]);

    const held = upstream.call('hold');
    await eventually(async () => expect(await status()).toBe('held'));
    held.cancel();
    await expect(held).rejects.toMatchObject({ code: 'cancelled' });
    await eventually(async () => expect(await status()).toBe('cancelled'));

    await upstream.call('announce');
    await eventually(() => expect(upstream.names()).toContain('fresh'));
  });
});
