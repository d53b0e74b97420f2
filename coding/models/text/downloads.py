"""Finding pretrained weights on this computer, and fetching them from the Hugging Face hub, without importing torch."""

import io
import json
import logging
import re
import shutil
import threading
from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from fnmatch import fnmatch
from itertools import product
from operator import itemgetter
from pathlib import Path
from typing import Any

from coding.domain.errors import StorageError, UnavailableError
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.models.base.settings import DEEPER_ENCODER, DEFAULT_ENCODER, ENTITY_TAGGER, MULTILINGUAL_ENCODER
from coding.runtime.environment import on_server, projects_folder
from coding.runtime.error_log import log_error

DOWNLOAD_MEGABYTES = {DEFAULT_ENCODER: 92, DEEPER_ENCODER: 134, MULTILINGUAL_ENCODER: 485, ENTITY_TAGGER: 262}
"""The size of each known download, so that the user can be told beforehand without asking the hub."""
PINNED_REVISIONS = {
    DEFAULT_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    DEEPER_ENCODER: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    MULTILINGUAL_ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
"""The commits on the hub that the benchmark was run with. A mirror that lacks one gives its latest instead."""
OFFLINE_WEIGHTS_FOLDER = "weights"
"""The subfolder of the projects folder that holds weights copied to a computer without a network."""

_TOKENISER_FILES = (
    "tokenizer*.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "*.model",
)
_WEIGHT_FORMATS = (
    ("model.safetensors",),
    ("model-*.safetensors", "model.safetensors.index.json"),
    ("pytorch_model.bin",),
)
"""The file patterns of each format, in order of preference. The last file of each shows that the format is present."""
_HUB_TIMEOUT_SECONDS = 10
_PROGRESS_SECONDS = 0.2

# The shapes of the built-in encoders, for estimates made before their weights are downloaded.
_SHALLOW_LAYERS = 6
_DEEP_LAYERS = 12
_BUILT_IN_WIDTH = 384
_OPERATIONS_PER_LAYER = 24.0  # times the width squared: 12 such blocks of weights, each multiplied and added


def find_local_weights(name: str) -> Path | None:
    """Return the folder on this computer that holds a pretrained model, or None.

    `name` is a model on the hub, which may have been copied or downloaded here. Except on a server, it may also be
    the path of a folder.
    """
    if name and not on_server():
        folder = Path(name).expanduser()
        if folder.is_dir():
            return folder
    offline_copy = projects_folder() / OFFLINE_WEIGHTS_FOLDER / _folder_name(name)
    if (offline_copy / "config.json").is_file():
        return offline_copy
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # raised for a name that is not valid on the hub
        for revision, patterns in product(_revisions_wanted(name), _WEIGHT_FORMATS):
            cached_file = try_to_load_from_cache(name, patterns[-1], revision=revision)
            if isinstance(cached_file, str):
                return Path(cached_file).parent
    return None


def _revisions_wanted(name: str) -> list[str]:
    return [PINNED_REVISIONS[name], "main"] if name in PINNED_REVISIONS else ["main"]


def revision_of(name: str) -> str:
    """Return the hub's commit that the weights on this computer are from, or an empty string for a copied folder."""
    folder = find_local_weights(name)
    return folder.name if folder and folder.parent.name == "snapshots" else ""


def download_if_missing(name: str, progress: Progress = no_progress) -> Path:
    """Return the folder of a pretrained model, contacting the hub only if the weights are not on this computer.

    Only weights, configuration and tokeniser files are downloaded, never code.
    """
    if folder := find_local_weights(name):
        return folder
    if on_server() and name not in DOWNLOAD_MEGABYTES:
        raise UnavailableError(
            f"“{name}” is not on this server. Whoever runs it can fetch it: survey-coder fetch-weights"
        )
    _download(name, progress)
    if folder := find_local_weights(name):
        return folder
    raise unavailable_error(name)


def _download(name: str, progress: Progress) -> None:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    constants.HF_HUB_DISABLE_TELEMETRY = True
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # otherwise each retry prints a line of jargon
    progress(0, f"Looking for {name} on huggingface.co")
    try:
        revision, listing = _list_files(name)
        files = _files_to_download(listing)
        sizes = {file: get_hf_file_metadata(hf_hub_url(name, file, revision=revision)).size or 0 for file in files}
    except Exception as error:  # the hub's client and its HTTP library each have their own errors
        log_error("looking for pretrained weights", error)
        raise unavailable_error(name) from error
    total = sum(sizes.values()) or 1
    done = 0
    message = f"Downloading {name}, once: {total / 1e6:,.0f} MB."
    for file, size in sizes.items():
        _download_file(name, revision, file, size, message, sub_progress(progress, done / total, (done + size) / total))
        done += size


def _list_files(name: str) -> tuple[str, list[str]]:
    """Return the revision to download, and its files."""
    from huggingface_hub import HfApi
    from huggingface_hub.errors import HfHubHTTPError

    def files_of(revision: str | None) -> list[str]:
        listing = HfApi().model_info(name, revision=revision, timeout=_HUB_TIMEOUT_SECONDS).siblings or []
        return [file.rfilename for file in listing]

    if name in PINNED_REVISIONS:
        with suppress(HfHubHTTPError):
            return PINNED_REVISIONS[name], files_of(PINNED_REVISIONS[name])
    return "main", files_of(None)


def _download_file(name: str, revision: str, file: str, size: int, message: str, progress: Progress) -> None:
    """Download one file, and report from this thread. The hub's downloader counts its bytes in threads of its own."""
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    received = [0.0]
    is_abandoned = threading.Event()
    outcome: Future[None] = Future()

    class SilentBar(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float = 1) -> None:
            if is_abandoned.is_set():
                raise InterruptedError
            super().update(n)
            received[0] = max(received[0], self.n)

    def download() -> None:
        try:
            hf_hub_download(name, file, revision=revision, tqdm_class=SilentBar)
            outcome.set_result(None)
        except Exception as error:
            log_error("downloading pretrained weights", error)
            outcome.set_exception(error)

    progress(0, message)
    threading.Thread(target=download, daemon=True).start()
    try:
        while wait([outcome], _PROGRESS_SECONDS).not_done:
            progress(min(received[0] / (size or 1), 1), message)  # raises if the user stops it
    finally:
        is_abandoned.set()
    if error := outcome.exception():
        raise unavailable_error(name) from error
    progress(1, message)


def fetch_weights(
    names: Sequence[str] = (), *, to: str | Path | None = None, progress: Progress = no_progress
) -> list[Path]:
    """Download pretrained models ahead of time, so that training needs no network.

    Args:
        names: Models on the Hugging Face hub. By default, the three encoders that `auto` may need.
        to: A folder to copy the weights into, under `weights`. Put that subfolder into the projects folder of a
            computer that has no network.
        progress: Called with the share of the work that is done, and a message.

    Returns:
        The folder that holds each model: the copy, if `to` was given.

    Raises:
        UnavailableError: A model could not be found or downloaded.
        StorageError: A copy could not be written.
    """
    names = names or [DEFAULT_ENCODER, DEEPER_ENCODER, MULTILINGUAL_ENCODER]
    folders = []
    for index, name in enumerate(names):
        folder = download_if_missing(name, sub_progress(progress, index / len(names), (index + 1) / len(names)))
        if to:
            folder = _copy_weights(folder, Path(to).expanduser() / OFFLINE_WEIGHTS_FOLDER / _folder_name(name))
        folders.append(folder)
    return folders


def _copy_weights(source: Path, target: Path) -> Path:
    if target.resolve() == source.resolve():
        return source
    try:
        shutil.copytree(source, target, copy_function=shutil.copyfile, dirs_exist_ok=True)
    except OSError:
        raise StorageError(f"“{target}” could not be written. Check its folder and free space.") from None
    return target


def _folder_name(name: str) -> str:
    return re.sub(r"[^\w.-]", "--", name).strip(".")


def unavailable_error(name: str) -> UnavailableError:
    """Return the error to raise when a pretrained model cannot be downloaded or loaded."""
    return UnavailableError(
        f"The pretrained model “{name}” could not be loaded. Check the name or folder; a model that is not on this "
        "computer yet needs a connection to huggingface.co once, and room on the disk."
    )


def work_per_token(name: str) -> float:
    """Return how many multiplications and additions an encoder takes to read one sub-word.

    An unknown encoder whose weights are not on this computer is taken to have MiniLM's shape.
    """
    layers = _DEEP_LAYERS if name in (DEEPER_ENCODER, MULTILINGUAL_ENCODER) else _SHALLOW_LAYERS
    width = _BUILT_IN_WIDTH
    if folder := find_local_weights(name):
        with suppress(OSError, ValueError, KeyError):
            config = json.loads((folder / "config.json").read_bytes())
            layers, width = itemgetter("num_hidden_layers", "hidden_size")(config)  # both or neither
    return _OPERATIONS_PER_LAYER * layers * width**2


def _files_to_download(files: list[str]) -> list[str]:
    """Return the files that a model needs. The weights come last, so that their presence shows a finished download."""
    weight_patterns = next((patterns for patterns in _WEIGHT_FORMATS if patterns[-1] in files), None)
    if weight_patterns is None:
        raise ValueError("no weights")
    needed = []
    for pattern in ("config.json", *_TOKENISER_FILES, *weight_patterns):
        needed += [file for file in files if fnmatch(file, pattern) and "/" not in file]
    return needed
