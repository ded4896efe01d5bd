// A stock Nest and Express route with no checks. The decorators are applied by hand, so that it needs no build.
import { Body, Controller, HttpCode, Module, Post } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { announce, countWords } from './count.js';

class Tools {
  run(body) {
    return countWords(body.arguments);
  }
}
const method = [Tools.prototype, 'run', Object.getOwnPropertyDescriptor(Tools.prototype, 'run')];
Body()(Tools.prototype, 'run', 0);
Post('mcp/server/tools/:name/run')(...method);
HttpCode(200)(...method);
Controller()(Tools);

class App {}
Module({ controllers: [Tools] })(App);

const app = await NestFactory.create(App, { logger: false });
announce(await app.listen(0, '127.0.0.1'));
