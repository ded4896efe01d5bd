import { request } from 'node:http';

/** For what supertest tidies away: repeated headers, bytes that are not text, odd paths. Headers are a flat list. */
export function rawRequest(url, path, { method = 'POST', headers = [], body } = {}) {
  const { hostname, port, host } = new URL(url);
  const all = headers.includes('Host') ? headers : ['Host', host, ...headers];
  return new Promise((resolve, reject) => {
    const sent = request({ hostname, port, path, method, headers: all }, async (reply) => {
      const text = Buffer.concat(await reply.toArray()).toString();
      const json = reply.headers['content-type']?.includes('json') && text ? JSON.parse(text) : undefined;
      resolve({ status: reply.statusCode, headers: reply.headers, text, body: json });
    });
    sent.on('error', reject).end(body);
  });
}
