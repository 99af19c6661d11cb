"""Render a template as one HTML file that needs nothing else and lets no outside text run."""

import hashlib
from base64 import b64encode
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from coevolve.errors import InputError
from coevolve.report import charts
from coevolve.search.summary import wording
from coevolve.text import one_line, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIGNATURE = '<meta name="generator" content="coevolve">'


def check_output(path: Path) -> None:
    """A page replaces only an earlier page of ours."""
    if not path.parent.is_dir():
        raise InputError(f"the folder {path.parent} does not exist")
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file, such as {path / 'report.html'}")
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as old:
            if SIGNATURE.encode() not in old.read(1000):
                raise InputError(f"{path} exists and is not a report; nothing was overwritten")


def write_page(path: Path, template: str, **values: Any) -> None:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {f.__name__: f for f in (wording.percent, wording.money, wording.figure, one_line)}
    folder = files(__package__) / "templates"
    script, style = (folder / "grid.js").read_text("utf-8"), (folder / "page.css").read_text("utf-8")
    # The page's policy lets only this very script run, and loads nothing from anywhere.
    script_hash = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals |= {"chart": _chart, "span": wording.span, "script_hash": script_hash}
    environment.globals |= {"script": Markup(script), "style": Markup(style), "signature": Markup(SIGNATURE)}
    path.write_text(environment.get_template(template).render(values), encoding="utf-8")


def _chart(plot: Callable[..., None], *arguments: Any) -> Markup:
    """Small, so that its text is still readable on a phone, and see-through for the dark theme."""

    def draw(figure: "Figure") -> None:
        figure.patch.set_visible(False)
        plot(figure.add_subplot(facecolor="none"), *arguments)

    return Markup(charts.svg(draw, 4.6, 3.1))
