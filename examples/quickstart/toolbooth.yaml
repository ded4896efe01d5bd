name: Toolbooth quickstart

tools: [./tools.js]

mcpServers:
  files:
    command: node
    args: [../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js, ./files]
