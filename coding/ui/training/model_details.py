"""One model's held-out results in detail, and the learning curve."""

from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from coding.formats.word_chart import BLUE, GREY
from coding.models.trained.metadata import Evaluation
from coding.stats.metrics import METRICS, calibration_error
from coding.store import decisions
from coding.ui.common.safe_text import progress_bar, show_errors, show_message
from coding.ui.common.session import Workspace
from coding.ui.training.search_progress import search_progress
from coding.workflows.suggestions.stored_models import StoredModel
from coding.workflows.training.learning_curve import EXTRA_RESPONSES, LearningCurve, learning_curve

_MEANINGS = {
    "sample_f1": "How far a response's suggested and true codes overlap, on average",
    "micro_f1": "F1 over all codes given; common codes count most",
    "macro_f1": "The mean of each code's F1; rare codes count as much",
    "lrap": "How well the true codes are ranked above the others",
    "subset_accuracy": "The share of responses whose whole set of codes is right",
}


def model_details(space: Workspace, model: StoredModel) -> None:
    about, measured = model.about, model.about.evaluation
    scored = ["Per code", "Often confused", "Reliability", "All measures"] if measured else []
    titles = [*scored, "Settings", *["Search"] * bool(about.trials)]
    tabs = dict(zip(titles, st.tabs(titles), strict=True))
    names = [(here or code).name for code, here in zip(about.codes, model.codes_in(space.group), strict=True)]
    if measured:
        with tabs["Per code"]:
            _per_code(model, names)
        with tabs["Often confused"]:
            rows = [(names[pair.missed], names[pair.suggested], pair.times) for pair in measured.confusions]
            st.dataframe(pd.DataFrame(rows, columns=["People gave", "The model suggested", "Times"]), hide_index=True)
            st.caption("A pair that is often confused may need sharper definitions, or may be one code.")
        with tabs["Reliability"]:
            _reliability(measured)
        with tabs["All measures"]:
            _measures(measured)
    tabs["Settings"].dataframe(
        pd.DataFrame(list(about.describe().items()), columns=["Setting", "Value"]), hide_index=True
    )
    if about.trials:
        with tabs["Search"]:
            search_progress(about.trials, key=str(model.id))


def _per_code(model: StoredModel, names: list[str]) -> None:
    rows = [
        (name, code.precision, code.recall, code.held_out, code.coded)
        for name, code in zip(names, model.about.codes, strict=True)
    ]
    share = st.column_config.ProgressColumn(format="%.2f", min_value=0, max_value=1, color="blue")
    frame = pd.DataFrame(rows, columns=["Code", "Precision", "Recall", "Held out", "Coded in all"])
    st.dataframe(frame, hide_index=True, column_config={"Precision": share, "Recall": share}, placeholder="")
    st.caption(
        "Precision: when the code is suggested, how often it is right. Recall: when it applies, how often it is "
        "suggested. Both are rough where few were held out, and empty where there is nothing to count."
    )


def _measures(measured: Evaluation) -> None:
    rows = [
        (title, f"{measured.scores[name]:.3f}", "{:.3f} to {:.3f}".format(*measured.intervals[name]), _MEANINGS[name])
        for name, title in METRICS.items()
    ]
    st.dataframe(pd.DataFrame(rows, columns=["Measure", "Score", "95% interval", "Meaning"]), hide_index=True)
    st.caption("Intervals come from 1,000 bootstrap resamples of the held-out responses.")


def _reliability(measured: Evaluation) -> None:
    share: dict[str, Any] = {"scale": alt.Scale(domain=[0, 1]), "axis": alt.Axis(format="%", tickCount=5)}
    axes = alt.X("said:Q", title="Confidence", **share), alt.Y("found:Q", title="Whole set was right", **share)
    ideal = alt.Chart(pd.DataFrame({"said": [0, 1], "found": [0, 1]})).mark_line(color=GREY, strokeDash=[4, 4])
    bands = alt.Chart(pd.DataFrame(measured.reliability, columns=["said", "found", "responses"])).mark_circle(
        color=BLUE
    )
    tips = [alt.Tooltip("said:Q", format=".0%"), alt.Tooltip("found:Q", format=".0%"), alt.Tooltip("responses:Q")]
    size = alt.Size("responses:Q", title="Responses", scale=alt.Scale(range=[20, 400]))
    st.altair_chart(alt.layer(ideal.encode(*axes), bands.encode(*axes, size, tooltip=tips)), width=480, height=320)
    st.caption(
        "Dots on the dashed line mean that the confidence can be taken at its word. They lie "
        f"{calibration_error(measured.reliability):.0%} from it on average; small dots stray by chance."
    )


def curve_on_request(space: Workspace) -> None:
    if not st.toggle(f"Would coding {EXTRA_RESPONSES} more help?", key=f"curve wanted {space.scope}"):
        return
    with space.database.read() as db:
        state = (space.scope, decisions.latest_id(db))
    with show_errors():
        if st.session_state.get("curve", [None])[0] != state:
            with progress_bar() as progress:
                st.session_state.curve = state, learning_curve(space.database, space.group, progress)
        _curve(st.session_state.curve[1])


def _curve(curve: LearningCurve) -> None:
    show_message(curve)
    line = alt.Chart(pd.DataFrame(curve.points, columns=["coded", "f1"])).mark_line(point=True, color=BLUE)
    axes = alt.X("coded:Q", title="Different responses coded"), alt.Y("f1:Q", title="Sample F1").scale(zero=False)
    st.altair_chart(line.encode(*axes, tooltip=["coded:Q", alt.Tooltip("f1:Q", format=".3f")]), width=560, height=260)
    st.caption(
        "The quick model, trained on ever more of your coded responses and scored on held-out ones. The forecast "
        "carries the curve on, and curves flatten, so it errs on the high side."
    )
