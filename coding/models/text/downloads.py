"""Finding pretrained weights on this computer, and fetching them from the Hugging Face hub. No torch here."""

import io
import json
import logging
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from coding.domain.errors import SurveyCoderError, UnavailableError
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.models.base.settings import DEEPER_ENCODER, DEFAULT_ENCODER, ENTITY_TAGGER, MULTILINGUAL_ENCODER
from coding.runtime.environment import on_server, projects_folder
from coding.runtime.error_log import log_error

DOWNLOAD_MEGABYTES = {DEFAULT_ENCODER: 92, DEEPER_ENCODER: 134, MULTILINGUAL_ENCODER: 485, ENTITY_TAGGER: 262}
"""For saying beforehand, without asking the hub."""
OFFLINE_WEIGHTS_FOLDER = "weights"
"""In the projects folder, for a computer that has no network."""

_TOKENISER = ("tokenizer*.json", "special_tokens_map.json", "added_tokens.json", "vocab.*", "merges.txt", "*.model")
_WEIGHTS = (("model.safetensors",), ("model-*.safetensors", "model.safetensors.index.json"), ("pytorch_model.bin",))


def find_local_weights(name: str) -> Path | None:
    """The folder of that name, or where the hub's model of that name was carried or downloaded to."""
    if name and not on_server() and (folder := Path(name).expanduser()).is_dir():
        return folder
    if (carried := projects_folder() / OFFLINE_WEIGHTS_FOLDER / _folder_name(name)).joinpath("config.json").is_file():
        return carried
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # no name that the hub could have
        for weights in _WEIGHTS:
            if isinstance(found := try_to_load_from_cache(name, weights[-1]), str):
                return Path(found).parent
    return None


def download_if_missing(name: str, progress: Progress = no_progress) -> Path:
    """The hub is contacted only when the weights are not here yet. Code is never among the files."""
    if folder := find_local_weights(name):
        return folder
    if on_server() and name not in DOWNLOAD_MEGABYTES:
        raise UnavailableError(
            f"“{name}” is not on this server. Whoever runs it can fetch it: survey-coder fetch-weights"
        )
    from huggingface_hub import HfApi, constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    constants.HF_HUB_DISABLE_TELEMETRY = True
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # or each retry is a line of jargon
    progress(0, f"Looking for {name} on huggingface.co")
    try:
        files = _wanted([file.rfilename for file in HfApi().model_info(name, timeout=10).siblings or []])
        sizes = {file: get_hf_file_metadata(hf_hub_url(name, file)).size or 0 for file in files}
    except Exception as error:  # the hub's client and its HTTP library each have their own
        log_error("looking for pretrained weights", error)
        raise unavailable_error(name) from error
    total, done = sum(sizes.values()) or 1, 0
    message = f"Downloading {name}, once: {total / 1e6:,.0f} MB."
    for file, size in sizes.items():
        progress(done / total, message)
        try:
            hf_hub_download(name, file, tqdm_class=_bar(progress, message, done, total))
        except Exception as error:
            progress(done / total, message)  # raises again if it was the user who stopped it
            log_error("downloading pretrained weights", error)
            raise unavailable_error(name) from error
        done += size
    if folder := find_local_weights(name):
        return folder
    raise unavailable_error(name)


def fetch_weights(
    names: Sequence[str] = (), *, to: str | Path | None = None, progress: Progress = no_progress
) -> list[Path]:
    """By default, the encoders that `auto` may need. Copies `to` a folder are for a computer without a network."""
    names, folders = names or [DEFAULT_ENCODER, DEEPER_ENCODER, MULTILINGUAL_ENCODER], []
    for i, name in enumerate(names):
        folders.append(download_if_missing(name, sub_progress(progress, i / len(names), (i + 1) / len(names))))
        if (
            to
            and (target := Path(to).expanduser() / OFFLINE_WEIGHTS_FOLDER / _folder_name(name)).resolve()
            != folders[-1].resolve()
        ):
            try:
                folders[-1] = shutil.copytree(folders[-1], target, copy_function=shutil.copyfile, dirs_exist_ok=True)
            except OSError:
                raise SurveyCoderError(f"“{target}” could not be written. Check its folder and free space.") from None
    return folders


def _folder_name(name: str) -> str:
    return re.sub(r"[^\w.-]", "--", name).strip(".")


def unavailable_error(name: str) -> UnavailableError:
    return UnavailableError(
        f"The pretrained model “{name}” could not be loaded. Check the name or folder; a model that is not on this "
        "computer yet needs a connection to huggingface.co once, and room on the disk."
    )


def work_per_token(name: str) -> float:
    """Multiplications and additions to read one sub-word. MiniLM's, where the weights are not here to tell."""
    layers, width = (12 if name in (DEEPER_ENCODER, MULTILINGUAL_ENCODER) else 6), 384
    if folder := find_local_weights(name):
        with suppress(OSError, ValueError, KeyError):
            config = json.loads((folder / "config.json").read_bytes())
            layers, width = config["num_hidden_layers"], config["hidden_size"]
    return 24.0 * layers * width**2


def _wanted(files: list[str]) -> list[str]:
    """The weights come last, so that their presence shows a finished download."""
    weights = next((patterns for patterns in _WEIGHTS if patterns[-1] in files), None)
    if weights is None:
        raise ValueError("no weights")
    patterns = ("config.json", *_TOKENISER, *weights)
    return [file for pattern in patterns for file in files if fnmatch(file, pattern) and "/" not in file]


def _bar(progress: Progress, message: str, before: int, total: int) -> Any:
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float = 1) -> None:
            super().update(n)
            progress(min((before + self.n) / total, 1), message)

    return Bar
