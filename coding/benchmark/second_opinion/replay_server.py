"""An OpenAI-compatible server on this computer that answers from stored marks, for the benchmark and the tests."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any, NamedTuple

MODEL = "replay"


class Request(NamedTuple):
    """One request that the server got."""

    path: str
    body: dict[str, Any]
    headers: dict[str, str]
    """By their names in lower case."""

    @property
    def text(self) -> str:
        """The last message, which is the response that is asked about."""
        return str(self.body["messages"][-1]["content"])


class Answer(NamedTuple):
    """What the server sends back."""

    body: object
    status: int = 200
    headers: Mapping[str, str] = {}


def completion(content: object, **choice: object) -> Answer:
    """Return a chat completion with this content, which is written as JSON unless it is a string."""
    text = content if isinstance(content, str) else json.dumps(content)
    return Answer({"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop", **choice}]})


def replaying(marks_by_text: Mapping[str, Sequence[str]]) -> Callable[[Request], Answer]:
    """Return what answers requests with these marks. A text without any gets a reply that is no JSON."""

    def answer(request: Request) -> Answer:
        if request.path == "/v1/models":
            return Answer({"data": [{"id": MODEL}]})
        if request.path != "/v1/chat/completions":
            return Answer({"error": "not found"}, status=404)
        marks = marks_by_text.get(request.text)
        return completion("No marks are stored." if marks is None else {"codes": marks, "reason": "Replayed."})

    return answer


@contextmanager
def serve(answer: Callable[[Request], Answer]) -> Iterator[str]:
    """Serve on a free port of this computer, and yield the address."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            reply = answer(Request(self.path, body, {name.lower(): value for name, value in self.headers.items()}))
            content = json.dumps(reply.body).encode()
            headers = {"Content-Type": "application/json", "Content-Length": str(len(content)), **reply.headers}
            self.send_response(reply.status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        def handle(self) -> None:
            with suppress(ConnectionError):  # the client gave up, or was killed
                super().handle()

        do_GET = do_POST

        def log_message(self, *_: Any, **__: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
