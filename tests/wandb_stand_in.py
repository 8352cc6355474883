"""Enough of a W&B server, on loopback, for the real client to log to and resume from."""

import gzip
import json
import re
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status = 200
        """Set it to make every request fail."""
        self.stream_status = 200
        """Set it to refuse only the rows."""
        self.deleted = {}
        """The status that each deleted run's id now gets."""
        self.heard = b""
        self.runs = defaultdict(dict)
        self.lines = defaultdict(lambda: defaultdict(list))
        """By run and file. History is appended blindly, so that a duplicate would show."""
        self.uploads = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, address):
        """A client that is killed mid-request is part of the tests."""

    def history(self, name):
        ids = [
            run for run, details in list(self.runs.items()) if details.get("displayName") == name
        ]
        return [json.loads(line) for run in ids for line in self.lines[run]["wandb-history.jsonl"]]

    def answer(self, query, variables):
        operation = re.search(r"(?:query|mutation)\s+(\w+)", query)[1]
        if operation == "UpsertBucket":
            run = self.runs[variables["name"]]
            run |= {key: value for key, value in variables.items() if value}
            project = {"name": run["project"], "entity": {"name": run.get("entity", "someone")}}
            bucket = {"id": run["name"], "name": run["name"], "project": project}
            count = len(self.lines[run["name"]]["wandb-history.jsonl"])
            details = {"displayName": run.get("displayName"), "historyLineCount": count}
            return {"upsertBucket": {"bucket": bucket | details}}
        if operation == "RunResumeStatus":
            return {"model": {"bucket": self._resume_status(variables["name"])}}
        if operation == "CreateRunFiles":
            files = [
                {"name": name, "uploadUrl": f"{self.url}/{name}"} for name in variables["files"]
            ]
            return {"createRunFiles": {"runID": "id", "uploadHeaders": [], "files": files}}
        if operation == "ArtifactType":
            return {"project": None}
        if operation == "CreateArtifact":
            artifact = {
                "id": "id",
                "state": "COMMITTED",
                "artifactSequence": {"latestArtifact": None},
            }
            return {"createArtifact": {"artifact": artifact}}
        return {"viewer": {"id": "id", "entity": "someone", "username": "someone"}}

    def _resume_status(self, run):
        if run not in self.runs:
            return None
        history, summaries = (
            self.lines[run][f"wandb-{f}"] for f in ("history.jsonl", "summary.json")
        )
        return {
            "id": run,
            "name": run,
            "summaryMetrics": summaries[-1] if summaries else "{}",
            "historyLineCount": len(history),
            "historyTail": json.dumps(history[-1:]),
            "eventsLineCount": 0,
            "logLineCount": 0,
            "eventsTail": "[]",
            "config": self.runs[run].get("config", "{}"),
            "wandbConfig": '{"t": 1}',
        }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, reply = self.server, {}
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        server.heard += body
        status = server.stream_status if self.path.endswith("/file_stream") else 200
        if b"UpsertBucket" in body:
            status = server.deleted.get(json.loads(body)["variables"]["name"], 200)
        if (status := max(status, server.status)) != 200:
            reply = {"error": "out of order"}
        elif self.command == "PUT":
            server.uploads.append(self.path)
        elif self.path.endswith("/graphql"):
            request = json.loads(body)
            reply = {"data": server.answer(request["query"], request.get("variables") or {})}
        elif self.path.endswith("/file_stream"):
            for name, chunk in json.loads(body).get("files", {}).items():
                server.lines[self.path.split("/")[-2]][name] += chunk["content"]
        content = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_PUT = do_POST

    def log_message(self, *arguments):
        """Quiet."""
