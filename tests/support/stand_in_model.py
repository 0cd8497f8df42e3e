"""A scripted model for the real Claude Code and Codex. Run it in a network namespace of its own.

Usage: python stand_in_model.py FOLDER COMMAND...

It serves on loopback while the command runs. FOLDER/plans.json maps a name to a list of steps, and
a conversation whose prompt has `plan:NAME` gets the next of them. The command's process id is left
in FOLDER/pid, and FOLDER/NAME.ended appears once a plan has run out.
"""

import json
import re
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8000
ANSWER = "the answer is swordfish"
NEW, CACHED, OUTPUT = 1000, 200, 30
TOKENS_PER_REPLY = NEW + CACHED + OUTPUT


def anthropic_events(step, model):
    usage = {"input_tokens": NEW, "cache_read_input_tokens": CACHED, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    message |= {"model": model, "content": [], "usage": usage}
    yield {"type": "message_start", "message": message}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": step["say"]})]
    if "tool" in step:
        call = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step["tool"]}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
        blocks.append((call | {"input": {}}, delta))
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = {"stop_reason": "tool_use" if "tool" in step else "end_turn"}
    yield {"type": "message_delta", "delta": reason, "usage": {"output_tokens": OUTPUT}}
    yield {"type": "message_stop"}


def openai_events(step, _model):
    name = uuid.uuid4().hex
    yield {"type": "response.created", "response": {"id": name}}
    text = {"type": "output_text", "text": step["say"]}
    item = {"type": "message", "role": "assistant", "id": f"msg_{name}", "content": [text]}
    if "tool" in step:
        item = {"type": "function_call", "call_id": name, "name": step["tool"]}
        item |= {"arguments": json.dumps(step["input"]), "namespace": step.get("namespace")}
    yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": NEW + CACHED, "input_tokens_details": {"cached_tokens": CACHED}}
    usage |= {"output_tokens": OUTPUT, "total_tokens": TOKENS_PER_REPLY}
    yield {"type": "response.completed", "response": {"id": name, "usage": usage}}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = re.search(r"plan:(\w+)", json.dumps(request.get("messages") or request["input"]))
        steps = self.server.plans.get(prompt and request.get("tools") and prompt[1]) or [{}]
        step = {"say": ANSWER} | (steps[0] if "error" in steps[0] else steps.pop(0))
        if prompt and "tool" not in step:
            (self.server.folder / f"{prompt[1]}.ended").touch()
        if "error" in step:
            return self.send(step["status"], "application/json", json.dumps(step))
        if "hang" in step:
            (self.server.folder / "hanging").touch()
            threading.Event().wait()
        events = (anthropic_events if "messages" in request else openai_events)(
            step, request["model"]
        )
        stream = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
        return self.send(200, "text/event-stream", stream)

    def send(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def main(folder, *command):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    server.folder = Path(folder)
    server.plans = json.loads((server.folder / "plans.json").read_text())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    process = subprocess.Popen(command)
    (server.folder / "pid").write_text(str(process.pid))
    return process.wait()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
