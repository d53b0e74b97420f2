"""A mock server that codes toy answers by their cue words, and that a test can make misbehave."""

from contextlib import contextmanager

from coding.benchmark.second_opinion.replay_server import MODEL, Answer, completion, replaying, serve
from tests.surveys import CUES

CHAT = "/v1/chat/completions"
AT_ONCE = {"retry-after-ms": "1"}


def refusal(status, message="no"):
    return Answer({"error": {"message": message}}, status, AT_ONCE)


def by_cue_words(request):
    codes = [code for code, cues in CUES.items() if set(cues) & set(request.text.split())]
    return completion({"codes": codes, "reason": f"It says {request.text[:20]}", "name": "A name"})


class Mock:
    """`chat` may answer a chat request in its own way, and `routes` any other path."""

    def __init__(self):
        self.url = ""
        self.requests = []
        self.routes = {}
        self.chat = lambda request: None

    def __call__(self, request):
        self.requests.append(request)
        if request.path in self.routes:
            return self.routes[request.path]
        return (self.chat(request) or by_cue_words(request)) if request.path == CHAT else replaying({})(request)

    @property
    def chats(self):
        return [request for request in self.requests if request.path == CHAT]

    def connect(self, project, **options):
        project.language_model.connect(self.url, MODEL, **options)
        return project.language_model


@contextmanager
def mock_server():
    mock = Mock()
    with serve(mock) as mock.url:
        yield mock
