import { Get, Header, UseFilters, UseGuards } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { Needs, OperatorGuard, OperatorProbeGuard } from '../auth/guards.js';
import { Capacity } from '../calls/capacity.js';
import { ApiOperatorRoutes } from '../http/api-docs.js';
import { PlainErrors } from '../http/door.js';
import { Routes } from '../http/routes.js';
import { ToolRegistry, type SourceStatus } from '../registry/tool-registry.js';
import { Metrics } from '../telemetry/metrics.js';

@ApiOperatorRoutes('Server')
@Routes()
@UseFilters(PlainErrors)
export class StatusController {
  constructor(
    private readonly registry: ToolRegistry,
    private readonly capacity: Capacity,
    private readonly figures: Metrics,
  ) {}

  @Get('sources')
  @UseGuards(OperatorGuard)
  @Needs('config:read')
  @ApiOperation({ summary: "Each source's state, tool count, last error and skipped tools" })
  sources(): { items: SourceStatus[] } {
    return { items: this.registry.statuses() };
  }

  @Get('metrics')
  @UseGuards(OperatorProbeGuard)
  @Needs('metrics:read')
  @Header('Content-Type', 'text/plain; version=0.0.4; charset=utf-8')
  @ApiOperation({ summary: 'Prometheus metrics' })
  metrics(): Promise<string> {
    return this.figures.render(this.capacity.inFlight);
  }
}
