"""The report as one HTML file that needs no other, with its plots as files beside it."""

import base64
import io
import json
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context

from ...model import files
from . import tables, verdict
from .cases import Case, load
from .plots import PLOTS
from .style import Plot

PAGE = "report.html"


def write(folders: Sequence[Path], out: Path) -> Path:
    """Report on the runs in `folders`, into the folder `out`. Returns the page's path."""
    cases = load(folders)
    drawn = []
    for plot in PLOTS:
        path = out / "plots" / f"{plot.name}.png"
        if image := _draw(plot, cases):
            files.write(path, image)
            drawn.append((plot, base64.b64encode(image).decode()))
        elif path.exists():  # of an earlier report
            files.remove(path)
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    page = environment.get_template("report.html.jinja").render(
        title=", ".join(folder.resolve().name for folder in folders),
        bases=dict.fromkeys(case.first.basis for case in cases),
        cases=cases,
        overview=tables.overview(cases),
        warnings=tables.warnings(cases),
        verdicts=list(filter(None, map(verdict.of, cases))),
        energy=tables.energy(cases),
        bench=tables.bench(cases),
        plots=drawn,
        as_json=lambda value: json.dumps(value, indent=2),
    )
    files.write(out / PAGE, page.encode(errors="replace"))
    return out / PAGE


def _draw(plot: Plot, cases: Sequence[Case]) -> bytes | None:
    with rc_context({"text.parse_math": False}):
        if not (figure := plot.draw(cases)):
            return None
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=110)
        return image.getvalue()
