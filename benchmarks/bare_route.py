"""The least that FastAPI can do for the same request: read the JSON, add, and answer. No checks."""

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

app = FastAPI()


@app.post("/mcp")
async def mcp(request: Request):
    body = await request.json()
    arguments = body["params"]["arguments"]
    result = {"content": [{"type": "text", "text": str(arguments["a"] + arguments["b"])}]}
    return JSONResponse({"jsonrpc": "2.0", "id": body["id"], "result": result})
