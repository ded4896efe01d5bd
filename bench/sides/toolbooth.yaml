# As shipped, with a JWT key from the environment. Only the rate limit is raised.
limits: { callsPerMinute: 1000000000 }
tools: [./tools.js]
mcpServers:
  stdio: { command: node, args: [./stdio.js] }
