"""Storing the variables and weights that an import or a join brings, and counting what they replace."""

from collections import Counter
from collections.abc import Collection, Container, Mapping, Sequence

from coding.domain.errors import InvalidInputError
from coding.domain.groups import Group
from coding.domain.masking import mask_contacts
from coding.domain.phrases import format_count
from coding.formats.cells import escape_formula
from coding.store import groups
from coding.store.database import Connection
from coding.store.respondents import variables
from coding.store.respondents.records import Scope
from coding.store.respondents.variables import SHARED, ResponseVariables
from coding.workflows.respondents.columns import parse_weight


def is_same_text(stored_text: str, imported_text: str) -> bool:
    """Return whether an imported text is the stored one, apart from what a trip through a file does to it.

    A spreadsheet may change line ends and trim spaces. Our own files escape formulas, and may mask contact details.
    """
    words = imported_text.split()
    return (
        words == stored_text.split()
        or words == escape_formula(stored_text).split()
        or words == mask_contacts(stored_text).split()
    )


class VariableWriter:
    """Gives values to respondents that the project has already, within the transaction of an import or a join.

    A value goes to the respondent, whom all groups share. It goes to single responses only where it would otherwise
    change what the user did not mean to change.

    Attributes:
        has_changed: Whether any value is new or replaced.
        kept_apart: By variable, the number of new responses whose value differs from their respondent's.
    """

    def __init__(self, db: Connection, weights: Container[str], per_response: Container[str] = ()) -> None:
        """`weights` names the variables that are compared as numbers, and `per_response` those never shared."""
        self._db = db
        self._weights = weights
        self._per_response = per_response
        self._replaced_for: set[tuple[int, str]] = set()
        self.has_changed = False
        self.kept_apart: Counter[str] = Counter()

    @property
    def replaced(self) -> dict[str, int]:
        """By variable, the number of respondents who had another value."""
        return dict(sorted(Counter(name for _, name in self._replaced_for).items()))

    def give_to_new_response(self, record: int, key: int, values: Mapping[str, str]) -> None:
        """Store the values that came with a respondent's answer to a further question. None replaces any other."""
        stored = variables.of_response(self._db, key).shared
        shared = {}
        own = {}
        for name, value in values.items():
            if name in self._per_response:
                own[name] = value
            elif name not in stored:
                shared[name] = value
            elif self._is_same(name, stored[name], value):
                shared[name] = stored[name]  # so that it stays if the import that first brought it is taken back
            elif value.strip():
                own[name] = value
                self.kept_apart[name] += bool(stored[name].strip())
        variables.put(self._db, record, SHARED, shared)
        variables.put(self._db, record, key, own)

    def correct(self, targets: Sequence[ResponseVariables], values: Mapping[str, str], *, spare_others: bool) -> None:
        """Make these the values of some responses of one respondent.

        With `spare_others`, the respondent's other responses keep any value that they have.
        """
        record = targets[0].record
        stored = targets[0].shared
        shared = {}
        own: dict[int, dict[str, str]] = {target.key: {} for target in targets}
        for name, given in values.items():
            old_values = [target.value(name) for target in targets]
            differing = [old for old in old_values if old is None or not self._is_same(name, old, given)]
            value = given if differing else old_values[0] or ""  # a masked copy must not replace the original
            self.has_changed |= bool(differing)
            if any(differing):
                self._replaced_for.add((record, name))
            is_apart = name in self._per_response or (spare_others and stored.get(name, value) != value)
            for target in targets:
                if is_apart or name in target.own:
                    own[target.key][name] = value
                else:
                    shared[name] = value
        for key, layer in {SHARED: shared, **own}.items():
            variables.put(self._db, record, key, layer)

    def _is_same(self, name: str, stored: str, value: str) -> bool:
        if name in self._weights and stored.strip() and value.strip():
            return parse_weight(stored) == parse_weight(value)
        return stored == value or is_same_text(stored, value)


def find_weightless(db: Connection, group: Group, weight: str) -> set[int]:
    """Return the records of the group's respondents who would count for nothing with this variable as the weight."""
    if not weight:
        return set()
    responses = variables.within(db, Scope(group.id))
    return {response.record for response in responses if not parse_weight(response.value(weight) or "") > 0}


def share_weights(db: Connection, candidates: Collection[tuple[Group, str]]) -> list[str]:
    """Weight each unweighted group by the variable paired with it, if all its respondents have it. Return notes."""
    notes = []
    for group, weight in candidates:
        if not group.questions or groups.get(db, group.id).weight:
            continue
        values = (response.shared.get(weight, "") for response in variables.within(db, Scope(group.id)))
        if all(value.strip() and parse_weight(value) >= 0 for value in values):
            groups.set_weight(db, group.id, weight)
            notes.append(f"“{group.name}” is weighted by “{weight}”, like its respondents' other responses.")
    return notes


def refuse_weight_as_variable(group: Group, kept: Container[str]) -> None:
    """Raise an error if the group's weight is among the `kept` variables, where its values would go unchecked."""
    if group.weight in kept:
        raise InvalidInputError(
            f"“{group.weight}” holds the weights of “{group.name}”. Choose it as the weight, or not at all."
        )


def describe_losses(replaced: Mapping[str, int], lost_weights: int) -> list[str]:
    """Return sentences on the values that an import or a join replaces, and the weights that it takes away."""
    sentences = [f"“{name}” is replaced for {format_count(count, 'respondent')}." for name, count in replaced.items()]
    if lost_weights:
        sentences.append(
            f"Weights lost: {format_count(lost_weights, 'respondent')} will count for nothing in weighted results."
        )
    return sentences
