import { connect } from 'node:net';

const CONNECTIONS = 32;
const RIGHT = /^HTTP\/1.1 200 [^]*"words":6\b/;
const WRONG = /"isError":true|Idempotent-Replayed/;

function isWhole(reply) {
  const headEnd = reply.indexOf('\r\n\r\n');
  if (headEnd < 0) return false;
  const length = /\r\ncontent-length: (\d+)/i.exec(reply)?.[1];
  return length ? reply.length >= headEnd + 4 + Number(length) : reply.endsWith('\r\n0\r\n\r\n');
}

/**
 * Keeps one request in flight on each connection, until the time or the count is reached, and checks every answer.
 * It speaks HTTP on plain sockets, so that it needs far less of the machine than any server that it measures.
 */
export async function load(port, nextRequest, { seconds, calls = 2_000_000 }) {
  const latencies = [];
  const started = performance.now();
  const deadline = started + seconds * 1000;
  let sent = 0;
  const connection = () =>
    new Promise((resolve, reject) => {
      const socket = connect({ port, host: '127.0.0.1', noDelay: true }).setEncoding('latin1');
      let [reply, sentAt] = ['', 0];
      const send = () => {
        sentAt = performance.now();
        if (sentAt >= deadline || sent++ >= calls) return resolve(socket.destroy());
        reply = '';
        socket.write(nextRequest());
      };
      socket.setTimeout(30_000, () => socket.destroy(new Error('No answer in 30 s')));
      socket
        .on('connect', send)
        .on('error', reject)
        .on('end', () => reject(new Error('The server hung up')));
      socket.on('data', (chunk) => {
        if (!isWhole((reply += chunk))) return;
        if (!RIGHT.test(reply) || WRONG.test(reply))
          return socket.destroy(new Error(`Wrong answer:\n${reply}`));
        latencies.push(performance.now() - sentAt);
        send();
      });
    });
  await Promise.all(Array.from({ length: CONNECTIONS }, connection));
  const rate = latencies.length / ((performance.now() - started) / 1000);
  return {
    calls: latencies.length,
    rate,
    p99: Float64Array.from(latencies).sort()[Math.floor(latencies.length * 0.99)],
  };
}
