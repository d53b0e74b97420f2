"""The folders of the app and its assets. They are beside `coding` in a checkout, and inside it in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]

APP_FOLDER = _PACKAGE / "webapp" if (_PACKAGE / "webapp").is_dir() else _PACKAGE.parent
ASSETS = APP_FOLDER / "assets"
