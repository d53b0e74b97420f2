"""The types that ids, waves and variables had in SPSS or Stata, so that an export can give them back."""

import json
from collections.abc import Mapping

from coding.domain.responses import Described, SourceType
from coding.store.database import Connection

_FACT = "source types"


def of_project(db: Connection) -> dict[Described, SourceType]:
    """Return every stored type."""
    return {(role, name): SourceType(*fields) for role, name, *fields in json.loads(db.fact(_FACT) or "[]")}


def put(db: Connection, types: Mapping[Described, SourceType]) -> None:
    """Store the types of a file, in place of earlier ones of the same name."""
    if types:
        merged = of_project(db) | dict(types)
        db.set_fact(_FACT, json.dumps([[*described, *source_type] for described, source_type in merged.items()]))
