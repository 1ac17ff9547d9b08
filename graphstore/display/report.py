"""One HTML page that holds all it needs: its figures, its script, and plotly.js from the plotly package."""

import html
import json
from importlib import resources
from string import Template

from graphstore.analytics.fetching import Fetcher
from graphstore.analytics.reading import Reader
from graphstore.display.figures import figures
from graphstore.errors import Error, counted


def report_page(fetcher: Fetcher) -> str:
    try:
        from plotly.offline import get_plotlyjs
    except ImportError:
        raise Error("a report needs plotly; install graphstore with its extra [report]") from None
    shown = figures(Reader(fetcher))
    programs = shown["programs"]
    return Template(_asset("report.html")).substitute(
        title=html.escape(programs[0] if len(programs) == 1 else counted(len(programs), "program")),
        style=_asset("report.css"),
        # Without a bare `<`, no name can end the script that it stands in.
        figures=json.dumps(shown, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        plotly=get_plotlyjs(),
        script=_asset("report.js"),
    )


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")
