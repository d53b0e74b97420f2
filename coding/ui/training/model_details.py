"""One model's held-out results in detail, and the learning curve."""

from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from coding.formats.word_chart import BLUE, GREY
from coding.models.trained.metadata import Evaluation
from coding.stats.metrics import METRICS, calibration_error
from coding.ui.common.safe_text import progress_bar, show_errors, show_message
from coding.ui.common.session import Workspace
from coding.ui.training.search_progress import show_search
from coding.workflows.suggestions.stored_models import StoredModel
from coding.workflows.suggestions.training_data import latest_decision_id
from coding.workflows.training.learning_curve import EXTRA_RESPONSES, LearningCurve, learning_curve

_MEASURE_MEANINGS = {
    "sample_f1": "How far a response's suggested and true codes overlap, on average",
    "micro_f1": "F1 over all codes given; common codes count most",
    "macro_f1": "The mean of each code's F1; rare codes count as much",
    "lrap": "How well the true codes are ranked above the others",
    "subset_accuracy": "The share of responses whose whole set of codes is right",
}


def show_model_details(workspace: Workspace, model: StoredModel) -> None:
    """Show a model's scores, settings and search, each in a tab."""
    about = model.about
    evaluation = about.evaluation
    titles = ["Per code", "Often confused", "Confidence", "All measures"] if evaluation else []
    titles.append("Settings")
    if about.trials:
        titles.append("Search")
    tabs = dict(zip(titles, st.tabs(titles), strict=True))
    pairs = zip(about.codes, model.codes_in(workspace.group), strict=True)
    code_names = [(current or trained).name for trained, current in pairs]
    if evaluation:
        with tabs["Per code"]:
            _show_code_scores(model, code_names)
        with tabs["Often confused"]:
            _show_confusions(evaluation, code_names)
        with tabs["Confidence"]:
            _show_reliability(evaluation)
        with tabs["All measures"]:
            _show_measures(evaluation)
    with tabs["Settings"]:
        st.dataframe(pd.DataFrame(list(about.describe().items()), columns=["Setting", "Value"]), hide_index=True)
    if about.trials:
        with tabs["Search"]:
            show_search(about.trials, key=str(model.id))


def offer_learning_curve(workspace: Workspace) -> None:
    """Show a toggle, and the learning curve while it is on. The curve is computed again only after a new decision."""
    if not st.toggle(f"Would coding {EXTRA_RESPONSES} more help?", key=f"curve wanted {workspace.scope}"):
        return
    version = (workspace.scope, latest_decision_id(workspace.database))
    with show_errors():
        cached_version, curve = st.session_state.get("curve", (None, None))
        if cached_version != version:
            with progress_bar() as progress:
                curve = learning_curve(workspace.database, workspace.group, progress)
                st.session_state.curve = (version, curve)
        _show_curve(curve)


def _show_code_scores(model: StoredModel, code_names: list[str]) -> None:
    rows = [
        (name, code.precision, code.recall, code.held_out, code.coded)
        for name, code in zip(code_names, model.about.codes, strict=True)
    ]
    bar = st.column_config.ProgressColumn(format="%.2f", min_value=0, max_value=1, color="blue")
    frame = pd.DataFrame(rows, columns=["Code", "Precision", "Recall", "Held out", "Coded in all"])
    st.dataframe(frame, hide_index=True, column_config={"Precision": bar, "Recall": bar}, placeholder="")
    st.caption(
        "Precision: when the code is suggested, how often it is right. Recall: when it applies, how often it is "
        "suggested. Both are rough where few were held out, and empty where there is nothing to count."
    )


def _show_confusions(evaluation: Evaluation, code_names: list[str]) -> None:
    rows = [(code_names[pair.missed], code_names[pair.suggested], pair.times) for pair in evaluation.confusions]
    st.dataframe(pd.DataFrame(rows, columns=["People gave", "The model suggested", "Times"]), hide_index=True)
    st.caption("A pair that is often confused may need sharper definitions, or may be one code.")


def _show_measures(evaluation: Evaluation) -> None:
    rows = []
    for name, title in METRICS.items():
        low, high = evaluation.intervals[name]
        rows.append((title, f"{evaluation.scores[name]:.3f}", f"{low:.3f} to {high:.3f}", _MEASURE_MEANINGS[name]))
    st.dataframe(pd.DataFrame(rows, columns=["Measure", "Score", "95% interval", "Meaning"]), hide_index=True)
    st.caption("Intervals come from 1,000 bootstrap resamples of the held-out responses.")


def _show_reliability(evaluation: Evaluation) -> None:
    # The tooltips show the column names "said" and "found".
    percent: dict[str, Any] = {"scale": alt.Scale(domain=[0, 1]), "axis": alt.Axis(format="%", tickCount=5)}
    axes = [alt.X("said:Q", title="Confidence", **percent), alt.Y("found:Q", title="Whole set was right", **percent)]
    diagonal = alt.Chart(pd.DataFrame({"said": [0, 1], "found": [0, 1]})).mark_line(color=GREY, strokeDash=[4, 4])
    bands = pd.DataFrame(evaluation.reliability, columns=["said", "found", "responses"])
    dots = alt.Chart(bands).mark_circle(color=BLUE)
    tooltip = [alt.Tooltip("said:Q", format=".0%"), alt.Tooltip("found:Q", format=".0%"), alt.Tooltip("responses:Q")]
    size = alt.Size("responses:Q", title="Responses", scale=alt.Scale(range=[20, 400]))
    chart = alt.layer(diagonal.encode(*axes), dots.encode(*axes, size, tooltip=tooltip))
    st.altair_chart(chart, width=480, height=320)
    st.caption(
        "Dots on the dashed line mean that the confidence can be taken at its word. They lie "
        f"{calibration_error(evaluation.reliability):.0%} from it on average; small dots stray by chance."
    )


def _show_curve(curve: LearningCurve) -> None:
    show_message(curve)
    line = alt.Chart(pd.DataFrame(curve.points, columns=["coded", "f1"])).mark_line(point=True, color=BLUE)
    chart = line.encode(
        alt.X("coded:Q", title="Different responses coded"),
        alt.Y("f1:Q", title="Sample F1").scale(zero=False),
        tooltip=["coded:Q", alt.Tooltip("f1:Q", format=".3f")],
    )
    st.altair_chart(chart, width=560, height=260)
    st.caption(
        "The quick model, trained on ever more of your coded responses and scored on held-out ones. The forecast "
        "carries the curve on, and curves flatten, so it errs on the high side."
    )
