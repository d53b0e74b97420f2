"""Where the app and its assets lie: in a checkout beside `coding`, in a wheel inside it."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]

APP_FOLDER = _PACKAGE / "webapp" if (_PACKAGE / "webapp").is_dir() else _PACKAGE.parent
ASSETS = APP_FOLDER / "assets"
