"""What each response's codes should be, worked out in the plainest way: by replaying events from the start.

It shares no code with the product, which translates each decision when it is read. Taking something back is leaving its
events out of the replay.
"""

from dataclasses import dataclass, field

NOBODY = ""  # the judge of codes that were imported without a coder
SETTLED = "(settled)"
SOMEBODY = "(somebody)"  # holds a merged code's value where its parts had different judges
UNCLEAR = {"(unclear)": None}  # the plain rules do not say


@dataclass(eq=False)
class Event:
    """A `text`, `import`, `review` or `settlement` of one response, or a `merge`, `split` or `naming` in one group.

    In a `naming`, a coder's file is the first to name some codes. Coders whose lists came earlier did not give them,
    unless they have reviewed the response since, without those codes on offer.
    """

    kind: str
    group: str
    response: tuple | None = None
    import_number: int = 0
    text: str = ""
    coder: str = ""
    marks: dict = field(default_factory=dict)
    texts: dict = field(default_factory=dict)  # of a naming: each response's text at the time
    old: tuple = ()
    new: tuple = ()


def replay(events, group, response):
    """Return a response's text, and for each code the yes or no of each judge whose opinion counts."""
    text = None
    opinions = {}
    listed_by = set()
    for event in events:
        if event.group != group or event.response not in (None, response):
            continue
        if event.kind == "text":
            text = event.text
            opinions = {}
            listed_by = set()
        elif event.kind == "naming":
            opinions |= {
                code: dict.fromkeys(listed_by, False) for code in event.new if event.texts.get(response) == text
            }
        elif event.kind == "merge":
            opinions[event.new[0]] = merged([opinions.pop(code, {}) for code in event.old])
        elif event.kind == "split":
            old = opinions.pop(event.old[0], {})
            opinions |= {code: {} if any(old.values()) else dict(old) for code in event.new}
        else:
            if event.kind == "import" and event.coder:
                listed_by.add(event.coder)
            elif event.kind == "review":
                listed_by.discard(event.coder)
            for code, mark in event.marks.items():
                opinions[code] = decided(opinions.get(code, {}), event, mark)
    return text, opinions


def decided(before, event, mark):
    if event.kind == "settlement":
        return {SETTLED: mark}
    if SETTLED in before:
        return before
    if SOMEBODY in before or before == UNCLEAR:
        return UNCLEAR
    others = {judge: given for judge, given in before.items() if judge != NOBODY or event.kind != "review"}
    return others | {event.coder: mark}


def merged(parts):
    """A merged code is yes if any part is yes, no if all are no, and otherwise unknown."""
    values = [final(part) for part in parts]
    judges = {frozenset(part) for part in parts if part}
    is_plain = len(judges) == 1 and all(SOMEBODY not in part for part in parts) and "unclear" not in values
    if is_plain and (all(parts) or "yes" in values):
        return {judge: any(part.get(judge) for part in parts) for judge in next(iter(judges))}
    if "yes" in values:
        return {SOMEBODY: True}
    if "disputed" in values or "unclear" in values:
        return UNCLEAR
    return {} if "unknown" in values else {SOMEBODY: False}


def final(opinions):
    if opinions == UNCLEAR:
        return "unclear"
    return {(): "unknown", (True,): "yes", (False,): "no"}.get(tuple(set(opinions.values())), "disputed")
