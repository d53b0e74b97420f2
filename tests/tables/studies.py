"""Small studies for the tests of tables."""

import docx

from tests.surveys import write_csv

HOSTILE = ['=HYPERLINK("http://example.org","x")', "<script>alert(1)</script> & ]]>", "{{ 7*7 }} datum.x \\ 'q'"]


def import_rows(project, rows, **options):
    """Import rows whose first is the header. `text`, `codes` and `id` are what they say, and the rest are kept."""
    file = write_csv(project.folder.parent / "rows.csv", rows)
    roles = {name: name for name in ("id", "codes", "question", "weight") if name in rows[0]}
    keep = [name for name in rows[0] if name not in ("text", *roles)]
    return project.import_file(file, "text", keep=keep, **roles, **options)


def import_counts(project, size, counts, **options):
    """Import `size` distinct answers, of which the first `count` have each code."""
    label = options.get("wave") or options.get("constants")
    rows = [
        [f"answer {row} of {label}", ";".join(code for code, count in counts.items() if row < count) or "(no code)"]
        for row in range(size)
    ]
    return import_rows(project, [["text", "codes"], *rows], **options)


def only_table(project, **options):
    [table] = project.tables.make(**options).tables
    return table


def row_of(table, title):
    [row] = (row for row in table.rows if row.title == title)
    return row


def levels_of(project, variable):
    return [column.level for column in only_table(project, by=variable).columns]


def word_text(path):
    paragraphs = docx.Document(path).element.xpath("//w:p")
    return "\n".join("".join(paragraph.xpath(".//w:t/text()")) for paragraph in paragraphs)
