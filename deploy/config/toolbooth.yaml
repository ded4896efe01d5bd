# The compose files mount this folder at /config. Put your own tools and sources here.
server:
  drainSeconds: ${DRAIN_SECONDS:-0}

tools: [./tools.mjs]
