import { createServer } from 'node:http';
import { announce, countWords } from './count.js';

const server = createServer((request, response) => {
  let body = '';
  request.on('data', (chunk) => (body += chunk));
  request.on('end', () => {
    response.setHeader('Content-Type', 'application/json');
    response.end(JSON.stringify(countWords(JSON.parse(body).arguments)));
  });
}).listen(0, '127.0.0.1', () => announce(server));
