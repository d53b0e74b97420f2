"""Pretrained transformers, from the Hugging Face hub or a folder. Their code is never run, only their weights."""

from typing import Any

import transformers

from coding.domain.progress import Progress, silent
from coding.models.weights import fetch, unavailable


def load_pretrained(name: str, head: Any, progress: Progress = silent, **options: Any) -> tuple[Any, Any]:
    """The tokeniser and network of that name, under one of transformers' `AutoModelFor...` heads."""
    folder = fetch(name, progress)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    source = {"local_files_only": True, "trust_remote_code": False}
    try:
        # A config file may name an attention kernel to fetch from the hub; naming ours overrules it.
        network = head.from_pretrained(folder, attn_implementation="eager", **source, **options)
        return transformers.AutoTokenizer.from_pretrained(folder, **source), network.float().eval()
    except (OSError, ValueError) as error:
        raise unavailable(name) from error
