import socket

import uvicorn
from fastmcp import FastMCP

mcp = FastMCP("bench")


@mcp.tool
async def word_count(text: str) -> dict:
    return {"words": len(text.split())}


listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
app = mcp.http_app(stateless_http=True, json_response=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
