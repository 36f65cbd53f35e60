"""A page as Markdown, with its pictures in a folder beside it."""

import hashlib
import html
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from ...cache.atomic import write_text, writing
from ...cache.progress import Progress
from ..drawing.look import safe
from ..drawing.sheet import Sheet
from ..views.words import SYNTHETIC
from .figures.canvas import render
from .page import Block, Callout, Folded, Note, Page, Picture, unpadded

_OUR_PICTURE = re.compile(r"figure-[0-9]+-[0-9a-f]{8}\.png")


def escape(text: str) -> str:
    """Text that Markdown shows as it is. What could open a tag becomes an entity."""
    text = re.sub(r"[\\`*_\[\]|#$~]|^[-+=](?=[-+= ]|$)", r"\\\g<0>", " ".join(safe(text).split()))
    text = re.sub(r"^([0-9]+)([.)])(?= )", r"\1\\\2", text)
    return re.sub(r"&(?=\S)|<(?![ =])|^>", lambda mark: html.escape(mark[0]), text)


def _table(sheet: Sheet) -> Iterator[str]:
    if sheet.title:
        yield f"**{escape(sheet.title)}**"
    lines = [
        [escape(column.name) for column in sheet.columns],
        ["--:" if column.numeric else ":--" for column in sheet.columns],
    ]
    for row in sheet.rows:
        cells = [escape(text) for text in map(unpadded, row.cells, sheet.columns)]
        lines.append([f"**{cell}**" if row.marked and cell else cell for cell in cells])
    yield "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    if sheet.notes:
        yield escape(" ".join(sheet.notes))


def _paragraphs(block: Block, links: Iterator[tuple[int, str]]) -> Iterator[str]:
    match block:
        case str():
            yield escape(block)
        case Callout():
            yield f"> **{escape(block.heading)}**\n>\n> {escape(block.text)}"
        case Note():
            yield f"> {escape(block.text)}"
        case Picture():
            number, link = next(links)
            yield f"![{escape(block.title)}]({link})"
            yield f"**Figure {number}. {escape(block.title)}.** {escape(block.caption)}"
        case Folded():
            yield from _table(block.sheet)
        case Sheet():
            yield from _table(block)


def write_markdown(page: Page, path: Path, progress: Progress) -> None:
    # Pictures are named after their contents, so an earlier report stays whole until this one replaces it.
    images = {
        f"figure-{number}-{hashlib.sha256(image).hexdigest()[:8]}.png": image
        for number, image in enumerate(render(page, "png", progress), 1)
    }
    folder = path.with_name(f"{path.stem}_files")
    links = enumerate((quote(f"{folder.name}/{name}") for name in images), 1)
    parts = [f"# {escape(page.title)}", escape(page.subtitle)]
    parts += [f"> **{escape(SYNTHETIC)}**"] if page.synthetic else []
    parts += [f"> {escape(caution)}" for caution in page.cautions]
    for section in page.sections:
        parts.append(f"## {escape(section.title)}")
        parts += [text for block in section.blocks for text in _paragraphs(block, links)]
    parts += ["---", escape(page.footer)]

    for name, image in images.items():
        with writing(folder / name) as temporary:
            temporary.write_bytes(image)
    write_text(path, "\n\n".join(parts) + "\n")
    for old in folder.glob("figure-*.png"):
        if _OUR_PICTURE.fullmatch(old.name) and old.name not in images:
            old.unlink(missing_ok=True)
