import { Body, Controller, Get, Injectable, Module, Post } from '@nestjs/common';
import { Tool, ToolboothModule, ToolError } from 'toolbooth';
import { z } from 'zod';

interface Order {
  id: number;
  item: string;
}

@Injectable()
export class Orders {
  readonly all: Order[] = [];

  add(item: string): Order {
    const order = { id: this.all.length + 1, item };
    this.all.push(order);
    return order;
  }

  @Tool({
    name: 'find_order',
    description: 'Look up an order.',
    inputSchema: z.object({ id: z.int() }),
    sideEffect: 'read',
  })
  find({ id }: { id: number }): Order {
    const order = this.all.find((one) => one.id === id);
    if (!order) throw new ToolError(`There is no order ${id}.`);
    return order;
  }
}

@Controller('orders')
export class OrdersController {
  constructor(private readonly orders: Orders) {}

  @Get()
  list(): Order[] {
    return this.orders.all;
  }

  @Post()
  add(@Body('item') item: string): Order {
    return this.orders.add(item);
  }
}

@Module({
  imports: [ToolboothModule.forRoot({ server: { basePath: '/tools' }, database: 'sqlite::memory:' })],
  controllers: [OrdersController],
  providers: [Orders],
})
export class AppModule {}
