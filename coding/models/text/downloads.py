"""Finding pretrained weights on this computer, and fetching them from the Hugging Face hub, without importing torch."""

import io
import json
import logging
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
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
        for patterns in _WEIGHT_FORMATS:
            cached_file = try_to_load_from_cache(name, patterns[-1])
            if isinstance(cached_file, str):
                return Path(cached_file).parent
    return None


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
    from huggingface_hub import HfApi, constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    constants.HF_HUB_DISABLE_TELEMETRY = True
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # otherwise each retry prints a line of jargon
    progress(0, f"Looking for {name} on huggingface.co")
    try:
        listing = HfApi().model_info(name, timeout=_HUB_TIMEOUT_SECONDS).siblings or []
        files = _files_to_download([file.rfilename for file in listing])
        sizes = {file: get_hf_file_metadata(hf_hub_url(name, file)).size or 0 for file in files}
    except Exception as error:  # the hub's client and its HTTP library each have their own errors
        log_error("looking for pretrained weights", error)
        raise unavailable_error(name) from error
    total = sum(sizes.values()) or 1
    done = 0
    message = f"Downloading {name}, once: {total / 1e6:,.0f} MB."
    for file, size in sizes.items():
        progress(done / total, message)
        try:
            hf_hub_download(name, file, tqdm_class=_progress_bar_class(progress, message, done, total))
        except Exception as error:
            progress(done / total, message)  # raises again if it was the user who stopped it
            log_error("downloading pretrained weights", error)
            raise unavailable_error(name) from error
        done += size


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


def _progress_bar_class(progress: Progress, message: str, bytes_before: int, total_bytes: int) -> Any:
    """Return a tqdm class that prints nothing, and reports to `progress` instead."""
    from tqdm import tqdm

    class SilentBar(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float = 1) -> None:
            super().update(n)
            progress(min((bytes_before + self.n) / total_bytes, 1), message)

    return SilentBar
