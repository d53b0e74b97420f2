"""Survey Coder: code open-ended survey responses with models that explain themselves.

The public API is what `__all__` names: start with `Project`. The modules below it may change between releases.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coding.api.project import Project
    from coding.benchmark.api import benchmark_anes
    from coding.domain.errors import (
        InvalidInputError,
        NotFoundError,
        NotReadyError,
        ProjectBusyError,
        StorageError,
        SurveyCoderError,
        UnavailableError,
    )
    from coding.formats.table import Reading
    from coding.models.search.plan import Search
    from coding.models.text.downloads import fetch_weights
    from coding.workflows.projects.accounts import Accounts

__all__ = [
    "Accounts",
    "InvalidInputError",
    "NotFoundError",
    "NotReadyError",
    "Project",
    "ProjectBusyError",
    "Reading",
    "Search",
    "StorageError",
    "SurveyCoderError",
    "UnavailableError",
    "benchmark_anes",
    "fetch_weights",
]
__version__ = "1.1.0"

# Each public name is imported from its module on first use, so that the command's --help does not wait for NumPy.
_MODULE_OF = {
    "Accounts": "coding.workflows.projects.accounts",
    "Project": "coding.api.project",
    "Reading": "coding.formats.table",
    "Search": "coding.models.search.plan",
    "InvalidInputError": "coding.domain.errors",
    "NotFoundError": "coding.domain.errors",
    "NotReadyError": "coding.domain.errors",
    "ProjectBusyError": "coding.domain.errors",
    "StorageError": "coding.domain.errors",
    "SurveyCoderError": "coding.domain.errors",
    "UnavailableError": "coding.domain.errors",
    "benchmark_anes": "coding.benchmark.api",
    "fetch_weights": "coding.models.text.downloads",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'coding' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
