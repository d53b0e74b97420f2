"""On fully coded, weighted data, a table's numbers are those of R's `survey`, or of the stated formula."""

import numpy as np
import pytest
from scipy.stats import false_discovery_control

from coding.stats.sampling.comparisons import adjust_p_values
from tests.r_scripts import run_in_r
from tests.surveys import write_csv
from tests.tables.studies import import_rows, only_table, row_of

CODES = ["Price", "Staff", "Slow"]
DESIGNS = {
    "weights only": ({}, "~1"),
    "strata and clusters": ({"strata": "stratum", "clusters": "psu"}, "~psu, strata = ~stratum"),
}
PRELUDE = """
library(survey, quietly = TRUE, warn.conflicts = FALSE)
say <- function(...) cat(format(c(...), digits = 14), "\\n")
d <- read.csv("survey.csv")
design <- svydesign({}, weights = ~weight, data = d)
"""


@pytest.fixture
def study(empty, tmp_path):
    random = np.random.default_rng(0)
    rows = []
    for row in range(900):
        region = random.choice(3, p=[0.5, 0.3, 0.2])
        mood = random.normal() + 0.3 * np.sin(row // 15)
        given = random.normal(size=3) + mood + [0.35 * region, 0, -1] > 0.5
        names = ";".join(np.array(CODES)[given]) or "(no code)"
        weight = round(random.lognormal(0, 0.5), 3)
        rows.append([f"answer {row}", names, weight, "NSW"[region], row // 300, row // 15, *given.astype(int)])
    rows.insert(0, ["text", "codes", "weight", "region", "stratum", "psu", *CODES])
    write_csv(tmp_path / "survey.csv", rows)
    import_rows(empty, [row[:6] for row in rows])
    for code in ("Staff", "Slow"):
        empty.codebook.edit(code, parent="Service")
    return empty


def numbers_from_r(design, script, folder):
    return [np.array(line.split(), dtype=float) for line in run_in_r(PRELUDE.format(design) + script, folder)]


@pytest.mark.parametrize("design", DESIGNS)
def test_shares_nets_intervals_and_bases(study, tmp_path, design):
    options, formula = DESIGNS[design]
    script = """
    design <- update(design, net = pmax(Staff, Slow))
    for (level in c("N", "S", "W")) {
        part <- subset(design, region == level)
        w <- d$weight[d$region == level]
        say(length(w), sum(w), sum(w)^2 / sum(w^2))
        for (code in c(~Price, ~net)) {
            m <- svymean(code, part)
            p <- coef(m)
            n <- as.numeric(p * (1 - p) / SE(m)^2)
            z <- qnorm(0.975)
            say(p, (p + z^2 / (2 * n) + c(-z, z) * sqrt(p * (1 - p) / n + z^2 / (4 * n^2))[1]) / (1 + z^2 / n))
        }
    }"""
    table = only_table(study, by="region", **options)
    ours = []
    for position, column in enumerate(table.columns):
        ours += [column[2:], *(row_of(table, title).cells[position][:3] for title in ("Price", "Service (net)"))]
    assert np.array(ours) == pytest.approx(np.array(numbers_from_r(formula, script, tmp_path)), abs=1e-7)


@pytest.mark.parametrize("design", DESIGNS)
def test_each_rows_test_is_svychisq_and_the_overall_test_follows_its_formula(study, tmp_path, design):
    """`survey` has no test for multiple responses, so R works the formula out from `survey`'s covariances."""
    options, formula = DESIGNS[design]
    script = """
    rao_scott <- function(codes) {
        by <- svyby(reformulate(codes), ~region, design, svymean, covmat = TRUE)
        shares <- matrix(coef(by), nrow = 3)
        part <- as.numeric(tapply(d$weight, d$region, sum) / sum(d$weight))
        pooled <- colSums(part * shares)
        form <- kronecker(diag(1 / (pooled * (1 - pooled)), length(codes)), diag(part) - outer(part, part))
        product <- form %*% vcov(by)
        f <- (coef(by) %*% form %*% coef(by)) / sum(diag(product))
        df1 <- sum(diag(product))^2 / sum(diag(product %*% product))
        say(f, df1, df1 * degf(design), pf(f, df1, df1 * degf(design), lower.tail = FALSE))
    }
    rao_scott(c("Price", "Staff", "Slow"))
    say(sapply(c("Price", "Staff", "Slow"), function(code) svychisq(reformulate(c(code, "region")), design)$p.value))
    """
    overall, from_svychisq = numbers_from_r(formula, script, tmp_path)
    table = only_table(study, by="region", **options)
    p_values = [row_of(table, code).p for code in CODES]
    assert table.test == pytest.approx(overall, rel=1e-6)
    assert p_values == pytest.approx(from_svychisq, rel=1e-6)


def test_letters_agree_with_surveys_test_of_a_difference(study, tmp_path):
    script = """
    for (code in c("Price", "Staff", "Slow")) for (pair in combn(c("N", "S", "W"), 2, simplify = FALSE))
        say(svyttest(reformulate("region", code), subset(design, region %in% pair))$p.value)
    """
    table = only_table(study, by="region")
    letters = [
        "ABC"[first] in cells[second].above or "ABC"[second] in cells[first].above
        for cells in (row_of(table, code).cells for code in CODES)
        for first, second in ((0, 1), (0, 2), (1, 2))
    ]
    assert 0 < sum(letters) < len(letters)
    assert letters == [p < 0.05 for [p] in numbers_from_r("~1", script, tmp_path)]


def test_the_corrections_for_many_comparisons(tmp_path):
    p_values = np.array([0.04, 0.001, np.nan, 0.03, 0.2, 0.011])
    tested = ~np.isnan(p_values)
    [holm] = run_in_r('cat(p.adjust(c(0.04, 0.001, 0.03, 0.2, 0.011), "holm"))', tmp_path)
    assert adjust_p_values(p_values, "holm")[tested] == pytest.approx(list(map(float, holm.split())))
    assert adjust_p_values(p_values, "fdr")[tested] == pytest.approx(false_discovery_control(p_values[tested]))
    assert np.isnan(adjust_p_values(p_values, "holm")[2])
