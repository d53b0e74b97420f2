import pytest

from coding import SurveyCoderError
from coding.runtime.error_log import error_log_path, log_error


def test_the_log_names_the_error_and_its_cause_but_holds_no_text():
    response = "my neighbour is " + "Alex"
    try:
        try:
            int(response)
        except ValueError as cause:
            raise KeyError(response) from cause
    except KeyError as error:
        log_error("testing", error)
    logged = error_log_path().read_text(encoding="utf-8")
    assert "builtins.KeyError" in logged
    assert "builtins.ValueError" in logged
    assert "test_error_log.py:" in logged
    assert "neighbour" not in logged


def test_the_cause_of_a_damaged_model_reaches_the_log(trained):
    [model] = trained.models.all()
    (model.folder / "model.json").write_text("a response's text")
    with pytest.raises(SurveyCoderError, match="missing or damaged"):
        trained.explain("more jobs")
    logged = error_log_path().read_text(encoding="utf-8")
    assert "while loading a stored model" in logged
    assert "JSONDecodeError" in logged
    assert "response's text" not in logged
