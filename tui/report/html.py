"""A page as one HTML file that needs nothing beside it."""

import base64
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ...cache.atomic import write_text
from ...cache.progress import Progress
from ..drawing.look import safe
from ..views.words import SYNTHETIC
from .figures.canvas import render
from .page import Page, unpadded


def write_html(page: Page, path: Path, progress: Progress) -> None:
    # Inside <img>, each SVG keeps its IDs to itself and can run nothing.
    sources = [
        "data:image/svg+xml;base64," + base64.b64encode(image).decode("ascii")
        for image in render(page, "svg", progress)
    ]
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else safe(str(value)),
    )
    templates.globals["unpadded"] = unpadded
    templates.filters["kind"] = lambda block: type(block).__name__
    text = templates.get_template("page.html.j2").render(page=page, sources=sources, synthetic=SYNTHETIC)
    write_text(path, text)
