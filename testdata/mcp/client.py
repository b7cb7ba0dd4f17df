"""Talks to a stdio MCP server through the official Python SDK.

usage: client.py CALLS COMMAND [ARGS...], where CALLS is a JSON list of [tool, arguments].
Prints the tools' names, then one line of JSON for each call.
"""

import asyncio
import json
import os
import sys

from mcp import Client, MCPError, StdioServerParameters


async def main() -> None:
    server = StdioServerParameters(command=sys.argv[2], args=sys.argv[3:], env=dict(os.environ))
    async with Client(server) as client:
        listing = await client.list_tools()
        print(" ".join(sorted(tool.name for tool in listing.tools)))
        for name, arguments in json.loads(sys.argv[1]):
            try:
                result = await client.call_tool(name, arguments)
                print(result.model_dump_json(by_alias=True, exclude_none=True))
            except MCPError as error:
                print(json.dumps({"refused": error.code, "why": error.message}))


asyncio.run(main())
