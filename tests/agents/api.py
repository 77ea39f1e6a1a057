"""Plays the model APIs for one turn: it has the agent run the text between RUN: and :END in the prompt.

The body of each request for a turn is added to /mnt/logs/api, where a test can see what the model was told.
"""
import http.server
import json
import re
import subprocess

ANSWER = "The turn is over."


def shell_input(command):
    return {"command": command, "description": "A step"}


def anthropic(request, command):
    ran = '"tool_result"' in json.dumps(request["messages"])
    shells = [tool["name"] for tool in request.get("tools", []) if tool["name"].lower() == "bash"]
    calls = command and not ran and shells
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER}
    if calls:
        block = {"type": "tool_use", "id": "toolu_1", "name": shells[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(shell_input(command))}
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


def chat(request, command):
    delta, finish = {"role": "assistant", "content": ANSWER}, "stop"
    if command and request.get("tools") and not any(message["role"] == "tool" for message in request["messages"]):
        call = {"name": "bash", "arguments": json.dumps(shell_input(command))}
        delta = {"role": "assistant", "tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": call}]}
        finish = "tool_calls"
    return [{"id": "chat_1", "object": "chat.completion.chunk", "created": 1, "model": request["model"],
             "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
             "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}]


def gemini(request, command):
    part = {"text": ANSWER}
    if command and '"functionResponse"' not in json.dumps(request["contents"]):
        part = {"functionCall": {"name": "run_shell_command", "args": shell_input(command)}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def code_assist(request, command):
    return [{"response": event} for event in gemini(request["request"], command)]


TURNS = {"/v1/messages": anthropic, "/responses": openai, "/chat/completions": chat,
         "/v1internal:streamGenerateContent": code_assist, ":streamGenerateContent": gemini}
TOKENS = {"access_token": "fake-key", "refresh_token": "next", "expires_in": 3600, "token_type": "Bearer",
          "scope": "user:inference user:profile", "id_token": "e30.e30.signature"}
DOCUMENTS = {
    "/token": TOKENS,
    "/tokeninfo": TOKENS,
    ":loadCodeAssist": {"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": "project"},
    "/copilot_internal/user": {"login": "tester", "copilot_plan": "individual", "chat_enabled": True, "cli_enabled": True,
                               "endpoints": {"api": "https://api.githubcopilot.com"}},
    "/accounts/check": {"accounts": [{"id": "account", "workspace_backend_origin": "https://chatgpt.com",
                                      "account_routing_override": "NO_CONSTRAINT"}]},
    "/models": {"data": [{
        "id": "claude-sonnet-4.6", "name": "Sonnet", "model_picker_enabled": True, "policy": {"state": "enabled"},
        "supported_endpoints": ["/chat/completions"],
        "capabilities": {"type": "chat", "family": "claude-sonnet-4.6", "supports": {"streaming": True, "tool_calls": True},
                         "limits": {"max_prompt_tokens": 128000, "max_context_window_tokens": 128000}}}]},
}


class Api(http.server.BaseHTTPRequestHandler):
    def find(self, table):
        return next((value for end, value in table.items() if self.path.split("?")[0].endswith(end)), None)

    def reply(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        document = self.find(DOCUMENTS)
        if not document:
            return self.send_error(426 if self.path.endswith("/responses") else 404)  # no WebSocket here
        if "copilot" in self.path and "fake-key" not in str(self.headers):
            return self.send_error(401)
        self.reply("application/json", json.dumps(document))

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        play = self.find(TURNS)
        if not play:
            return self.do_GET()
        if "fake-key" not in str(self.headers):
            return self.send_error(401)
        if self.headers["Content-Encoding"] == "zstd":
            body = subprocess.run(["zstd", "-d"], input=body, capture_output=True, check=True).stdout
        body = body.decode(errors="replace")
        with open("/mnt/logs/api", "a") as log:
            print(body, file=log)
        command = re.search("RUN:(touch.*?):END", body)
        events = play(json.loads(body), command and json.loads(f'"{command[1]}"'))
        text = "".join((f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
                       for event in events)
        self.reply("text/event-stream", text + ("data: [DONE]\n\n" if play is chat else ""))


http.server.ThreadingHTTPServer(("127.0.0.1", 8081), Api).serve_forever()
