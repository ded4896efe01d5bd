import { Get, Inject, UseFilters, UseGuards } from '@nestjs/common';
import { ApiOperation, ApiTags } from '@nestjs/swagger';
import { ProbeGuard, PublicGuard } from '../auth/guards.js';
import { CONFIG, serverId, type Config } from '../config/schema.js';
import { VERSION } from '../config/version.js';
import { PlainErrors } from '../http/door.js';
import { Routes } from '../http/routes.js';
import { Urls } from '../http/urls.js';
import { Lifecycle } from './lifecycle.js';

@ApiTags('Server')
@Routes()
@UseFilters(PlainErrors)
export class InfoController {
  constructor(
    @Inject(CONFIG) private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly urls: Urls,
  ) {}

  @Get('health')
  @UseGuards(ProbeGuard)
  @ApiOperation({ summary: 'Whether the process answers' })
  health(): object {
    return { status: 'ok' };
  }

  @Get('ready')
  @UseGuards(ProbeGuard)
  @ApiOperation({ summary: 'Whether to send this replica calls' })
  async ready(): Promise<object> {
    await this.lifecycle.requireReady();
    return { status: 'ok' };
  }

  @Get('info')
  @UseGuards(PublicGuard)
  @ApiOperation({ summary: 'What this server offers, and how to sign in' })
  info(): object {
    const { name, agents, auth, mcp, gateway } = this.config;
    const oauth = auth.mcpAuth
      ? { authorization_servers: [auth.mcpAuth.issuer], resource: this.urls.resource() }
      : null;
    return {
      name,
      os_id: serverId(this.config),
      os_version: VERSION,
      agent_count: Object.keys(agents).length,
      auth_mode: auth.securityKey && !auth.jwt ? 'security_key' : auth.jwt || oauth ? 'jwt' : 'none',
      tool_run_endpoint: mcp.toolRunEndpoint,
      mcp: { enabled: true, path: `${this.urls.path()}/mcp`, oauth, tool_run_endpoint: mcp.toolRunEndpoint },
      gateway: { enabled: gateway.enabled },
    };
  }
}
