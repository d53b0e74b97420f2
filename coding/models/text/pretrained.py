"""Pretrained transformers, from the Hugging Face hub or a folder. Their code is never run, only their weights."""

from pathlib import Path
from typing import Any

import transformers

from coding.domain.errors import UnavailableError
from coding.models.text.downloads import find_local_weights, unavailable_error


def load_pretrained(name: str | Path, head: Any, **options: Any) -> tuple[Any, Any]:
    """Return the tokeniser, and the network under one of transformers' `AutoModelFor...` heads.

    A `Path` is a saved model's folder. This never downloads: only a task that the user starts may do so, and such a
    task calls `download_if_missing` first.
    """
    folder = name if isinstance(name, Path) else find_local_weights(name)
    if folder is None:
        raise UnavailableError(
            f"This model needs the pretrained model “{name}”, which is not on this computer. Train again, which "
            f"downloads it, or run: survey-coder fetch-weights {name}"
        )
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    local_only = {"local_files_only": True, "trust_remote_code": False}
    try:
        # A config file may name an attention kernel to fetch from the hub; naming ours overrules it.
        network = head.from_pretrained(folder, attn_implementation="eager", **local_only, **options)
        return transformers.AutoTokenizer.from_pretrained(folder, **local_only), network.float().eval()
    except (OSError, ValueError) as error:
        raise unavailable_error(str(name)) from error
