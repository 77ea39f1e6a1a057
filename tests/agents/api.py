"""Plays both model APIs for one turn: it has the agent run the text between RUN: and :END in the prompt."""
import http.server
import json
import re

ANSWER = "The turn is over."


def anthropic(request, command):
    ran = '"tool_result"' in json.dumps(request["messages"])
    calls = command and not ran and any(tool["name"] == "Bash" for tool in request.get("tools", []))
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER}
    if calls:
        block = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
    usage = {"input_tokens": 1, "output_tokens": 1}
    return [
        {"type": "message_start", "message": {"id": "msg_%d" % len(request["messages"]), "type": "message",
                                              "role": "assistant", "model": request["model"], "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(request, command):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
    if command and not any("call_id" in entry for entry in request["input"]):
        item = {"type": "function_call", "call_id": "call_1", "name": "exec_command",
                "arguments": json.dumps({"cmd": command, "yield_time_ms": 30000})}
    return [{"type": "response.created", "response": {"id": "resp_1"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "resp_1"}}]


class Api(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(426 if self.path.endswith("/responses") else 404)  # no WebSocket here

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode(errors="replace")
        play = {"/v1/messages": anthropic, "/v1/responses": openai}.get(self.path.split("?")[0])
        if not play or "fake-key" not in str(self.headers):
            return self.send_error(401 if play else 404)
        command = re.search("RUN:(touch.*?):END", body)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in play(json.loads(body), command and command[1]):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())


http.server.ThreadingHTTPServer(("127.0.0.1", 8081), Api).serve_forever()
