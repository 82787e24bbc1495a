"""An issue tracker as an MCP server, on the standard library alone so that the example needs no set-up."""

import json
import sys

ISSUES = {"open": ["#7 Login hangs"], "closed": ["#3 Login is slow"]}
SEARCH = {
    "name": "search_issues",
    "description": "Search the tracker. Set state to closed for what was fixed.",
    "inputSchema": {
        "type": "object",
        "properties": {"text": {"type": "string"}, "state": {"type": "string", "default": "open"}},
        "required": ["text"],
    },
}


def search(text, state="open"):
    return "\n".join(issue for issue in ISSUES.get(state, []) if text.lower() in issue.lower()) or "Nothing found."


def result_of(method, params):
    if method == "initialize":
        server = {"name": "tracker", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": server}
    if method == "tools/list":
        return {"tools": [SEARCH]}
    if method == "tools/call":
        return {"content": [{"type": "text", "text": search(**params["arguments"])}]}
    return None


for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = result_of(request["method"], request.get("params"))
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method."}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
