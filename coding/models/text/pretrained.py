"""Pretrained transformers, from the Hugging Face hub or a folder. Their code is never run, only their weights."""

from pathlib import Path
from typing import Any

import transformers

from coding.domain.errors import UnavailableError
from coding.models.text.downloads import find_local_weights, unavailable_error


def load_pretrained(name: str | Path, head: Any, **options: Any) -> tuple[Any, Any]:
    """The tokeniser and network under one of transformers' `AutoModelFor...` heads. A `Path` is a model's own folder.

    It never downloads: only what the user starts may, and that calls `fetch` first.
    """
    if (folder := name if isinstance(name, Path) else find_local_weights(name)) is None:
        raise UnavailableError(
            f"This model needs the pretrained model “{name}”, which is not on this computer. Train again, which "
            f"downloads it, or run: survey-coder fetch-weights {name}"
        )
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    source = {"local_files_only": True, "trust_remote_code": False}
    try:
        # A config file may name an attention kernel to fetch from the hub; naming ours overrules it.
        network = head.from_pretrained(folder, attn_implementation="eager", **source, **options)
        return transformers.AutoTokenizer.from_pretrained(folder, **source), network.float().eval()
    except (OSError, ValueError) as error:
        raise unavailable_error(str(name)) from error
