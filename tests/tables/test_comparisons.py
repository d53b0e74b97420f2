"""What stands down and across a table: trees of codes, subgroups, bands, waves and filters."""

import json
import tracemalloc

import pytest

from coding import SurveyCoderError
from tests.surveys import command, read_csv
from tests.tables.studies import import_counts, import_rows, levels_of, only_table, row_of


@pytest.fixture
def countries(empty):
    for country, size, given in (("France", 300, 60), ("Poland", 300, 72), ("Malta", 4, 2)):
        import_counts(empty, size, {"Price": given}, constants={"country": country})
    return empty


def test_a_comparison_includes_sampling_error_unless_it_is_a_census(countries):
    results = countries.shares("country")
    difference = results.differences["France", "Poland"]["Price"]
    assert difference[:3] == pytest.approx([-0.04, -0.106, 0.026], abs=0.001)
    assert results.levels["Malta"]["Price"][1:3] == pytest.approx([0.15, 0.85], abs=0.01)
    table = only_table(countries, by="country")
    assert [(column.heading, column.n) for column in table.columns] == [
        ("France (A)", 300),
        ("Malta (B)**", 4),
        ("Poland (C)", 300),
    ]
    assert not any(cell.above for cell in row_of(table, "Price").cells)
    census = row_of(only_table(countries, by="country", census=True), "Price")
    assert census.cells[2][:4] == (pytest.approx(0.24), pytest.approx(0.24), pytest.approx(0.24), ("A",))
    printed = command("shares", countries.folder, "--by", "country").stdout
    assert "sampling error" in printed
    assert "300" in printed


def test_a_letter_stands_at_the_higher_share_and_a_correction_can_take_it_away(empty):
    others = dict.fromkeys("abcdefgh", 100)
    import_counts(empty, 400, {"Price": 100, "Staff": 200, **others}, constants={"shop": "North"})
    import_counts(empty, 400, {"Price": 128, "Staff": 100, **others}, constants={"shop": "South"})
    for correction, on_price in (("none", ("A",)), ("holm", ()), ("fdr", ())):
        table = only_table(empty, by="shop", correction=correction)
        assert [cell.above for cell in row_of(table, "Price").cells] == [(), on_price]
        assert [cell.above for cell in row_of(table, "Staff").cells] == [("B",), ()]


@pytest.mark.parametrize("from_names", [False, True])
def test_a_net_counts_everything_below_it_once(empty, from_names):
    cheating, web, chegg = (
        ["cheating", "cheating->web", "cheating->web->chegg"] if from_names else ["cheating", "web", "chegg"]
    )
    import_rows(empty, [["text", "codes"], ["a", cheating], ["b", web], ["c", chegg], ["d", "(no code)"]])
    if not from_names:
        empty.codebook.edit(web, parent=cheating)
        empty.codebook.edit(chegg, parent=web)
    nets = empty.shares(categories=True).codes
    assert (nets[cheating].estimate, nets[web].estimate) == (0.75, 0.5)
    empty.decide(3, [cheating, web, chegg], "kim")
    assert [(row.label, row.depth, row.total.estimate) for row in only_table(empty).rows] == [
        ("cheating (net)", 0, 0.75),
        ("web (net)", 1, 0.5),
        ("chegg", 2, 0.25),
        ("web (this code itself)", 2, 0.5),
        ("cheating (this code itself)", 1, 0.5),
    ]


def test_a_parent_that_would_close_a_circle_is_ignored(empty):
    import_counts(empty, 10, {"Taxes": 4, "Jobs": 2})
    empty.codebook.edit("Jobs", parent="Taxes")
    empty.codebook.edit("Taxes", parent="Jobs")
    assert sorted(row.title for row in only_table(empty).rows) == ["Jobs", "Jobs (net)", "Taxes"]


@pytest.mark.parametrize(
    "waves",
    [
        ["Jan", "Feb", "Mar", "Apr"],
        ["November", "December", "January"],
        ["Autumn 2024", "Spring 2025", "Autumn 2025"],
        ["Q4 2024", "Q1 2025", "Q2 2025"],
        [f"W{number}" for number in range(1, 37)],
    ],
)
def test_waves_stand_in_the_order_of_time_whatever_the_order_of_import(empty, waves):
    rows = [[f"answer in {wave}", "Price", wave] for wave in sorted(waves)]
    import_rows(empty, [["text", "codes", "when"], *rows], wave_column="when")
    assert levels_of(empty, "wave") == waves
    assert list(empty.shares("wave").levels) == waves


def test_the_user_can_set_the_order_and_a_later_wave_follows_it(empty):
    for wave in ("after", "before"):
        import_counts(empty, 5, {"Price": 2}, wave=wave)
    command("variable", empty.folder, "wave", "--order", "before", "--order", "after")
    import_counts(empty, 5, {"Price": 2}, wave="a year on")
    assert levels_of(empty, "wave") == ["before", "after", "a year on"]


def test_a_code_that_came_later_was_not_asked_and_shows_no_rise(empty):
    import_counts(empty, 200, {"Price": 40}, wave="Jan")
    import_counts(empty, 200, {"Price": 80, "Strike": 50}, wave="Mar")
    import_counts(empty, 200, {"Price": 80, "Strike": 20}, wave="Apr")
    table = only_table(empty, by="wave")
    january, march, april = row_of(table, "Strike").cells
    assert (january.estimate, march.change, march.above) == (None, None, ("C",))
    assert april.change == pytest.approx((-0.15, -0.223, -0.077), abs=0.001)
    assert row_of(table, "Strike").total.estimate == pytest.approx(70 / 400)
    assert row_of(table, "Price").cells[1].change.estimate == pytest.approx(0.2)
    assert "not asked" in command("shares", empty.folder, "--by", "wave").stdout.casefold()


def test_bands_differ_can_be_read_and_can_be_set(empty):
    import_rows(empty, [["text", "codes", "day"], *([f"on {day}", "Price", 20240301 + day] for day in range(31))])
    bands = levels_of(empty, "day")
    assert (len(set(bands)), bands[0], bands[-1]) == (5, "20240301 to 20240307", "20240326 to 20240331")
    empty.tables.arrange("day", bands=[20240316])
    table = only_table(empty, by="day")
    assert [(column.level, column.n) for column in table.columns] == [("under 20240316", 15), ("20240316 or more", 16)]


def test_two_variables_a_kept_wave_and_a_level_called_all(empty, tmp_path):
    rows = [
        [f"answer {row}", "Price" if row < 2 else "(no code)", "All" if row < 4 else "Some", row % 2]
        for row in range(8)
    ]
    import_rows(empty, [["text", "codes", "a", "wave"], *rows])
    crossed = json.loads(command("shares", empty.folder, "--by", "a", "--by", "wave", "--json").stdout)
    assert list(crossed["levels"]) == ["All × 0", "All × 1", "Some × 0", "Some × 1"]
    first, second = empty.tables.make(by=["a", "wave"]).tables
    assert [column.level for column in second.columns] == ["0", "1"]
    assert [cell.estimate for cell in first.all_cells(first.rows[0])] == [0.25, 0.5, 0]
    printed = command("shares", empty.folder, "--by", "a").stdout
    assert "25.0%" in printed
    assert "50.0%" in printed
    empty.tables.make(tmp_path / "out.csv", by="a")
    assert [row["level"] for row in read_csv(tmp_path / "out.csv")] == ["", "All", "Some"]


def test_one_long_cell_costs_no_more_memory_than_its_length(empty):
    rows = [[f"answer {row}", "Price", "x" * 30_000 if row == 0 else row % 3] for row in range(3000)]
    import_rows(empty, [["text", "codes", "remark"], *rows])
    empty.shares("remark")
    tracemalloc.start()
    try:
        levels = empty.shares("remark").levels
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(levels) == 4
    assert peak < 20e6, "an array of strings of one width would take 360 MB"


def test_filters_questions_and_a_saved_set_on_the_next_wave(empty, tmp_path):
    def rows(price):
        header = ["id", "question", "text", "codes", "sex"]
        answers = [
            [
                person,
                question,
                f"{question} {person}",
                "Price" if person < price and question == "likes" else "Staff",
                "fm"[person % 2],
            ]
            for person in range(10)
            for question in ("likes", "dislikes")
        ]
        return [header, *answers]

    import_rows(empty, rows(price=2), wave="1")
    options = ["--by", "wave", "--where", "sex=f", "--each-question", "--save-as", "women"]
    command("tables", empty.folder, tmp_path / "first.csv", *options)
    import_rows(empty, rows(price=6), wave="2")
    likes, dislikes = empty.tables.make(saved="women").tables
    assert likes.title == "Codes of the answers to “likes”, by wave, where sex is f"
    assert [cell.estimate for cell in row_of(likes, "Price").cells] == pytest.approx([0.2, 0.6])
    assert row_of(dislikes, "Price").total.estimate == 0
    people = only_table(empty, per_respondent=True, where={"wave": "2"})
    assert (people.total.n, row_of(people, "Price").total.estimate) == (10, pytest.approx(0.6))
    for wrong, remedy in (({"saved": "men"}, "women"), ({"by": "age"}, "sex"), ({"where": {"sex": "x"}}, "“f”")):
        with pytest.raises(SurveyCoderError, match=remedy):
            empty.tables.make(**wrong)


def test_the_full_matrix_of_codes_that_go_together(empty):
    import_counts(empty, 10, {"Price": 6, "Staff": 4, "Slow": 1})
    matrix = empty.tables.co_occurrence()
    assert (matrix.codes, matrix.counts) == (("Price", "Staff", "Slow"), [[6, 4, 1], [4, 4, 1], [1, 1, 1]])


def test_a_theme_that_is_new_in_a_wave_is_found_and_steady_ones_are_not(empty, encoder):
    steady = ["the rent is too high", "buses come late", "my doctor has no time"]
    for wave, topics in (("1", steady), ("2", [*steady, "the river flooded our street"])):
        rows = [[f"{topic} {'really ' * (row % 5)}{row}", "Other"] for topic in topics for row in range(25)]
        import_rows(empty, [["text", "codes"], *rows], wave=wave)
    themes = empty.tables.new_themes()
    assert themes
    assert all("flooded" in theme.examples[0] and theme.earlier_share == 0 for theme in themes)


@pytest.mark.parametrize("has_ids", [True, False])
def test_files_whose_ids_start_again_are_other_people_if_their_constant_differs(empty, has_ids):
    def import_country(country, answers_of):
        rows = [["id", "text", "codes"], *([row, f"{answers_of} {row}", "Price"] for row in range(1, 7))]
        return import_rows(empty, [row[not has_ids :] for row in rows], constants={"country": country})

    import_country("Frnace", "oui")
    import_country("France", "oui")
    assert "“Poland-”" in str(import_country("Poland", "tak"))
    import_country("Poland", "tak")
    assert [(column.level, column.n) for column in only_table(empty, by="country").columns] == [
        ("France", 6),
        ("Poland", 6),
    ]
    assert empty.responses("tak 1")[0].response.id == "Poland-1"
