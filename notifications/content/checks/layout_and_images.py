"""Checks how a document uses its shared layout and its images. Each fault is a part, a message and a line."""

import re
from collections.abc import Iterator
from contextlib import suppress

from notifications.content import images
from notifications.content.document import DEFAULT_LAYOUT, LAYOUT_SLOT
from notifications.content.engine import own_html, shared
from notifications.content.engine.rendering import Renderer, RenderError
from notifications.content.engine.skeleton import TextNode, line_of
from notifications.content.engine.slots import CONTENT

Fault = tuple[str, str, int | None]

_WHOLE_PAGE = re.compile(r"<(?:html|body)\b", re.IGNORECASE)
_IMAGE = re.compile(r"""(\]\(|=|\burl\()\s*["'<]?image:([^\s"'<>)]*)""")


def layout_faults(renderer: Renderer) -> Iterator[Fault]:
    document = renderer.document
    if not document.shared_layout:
        return
    with suppress(RecursionError):
        if document.layout != DEFAULT_LAYOUT and own_html.text_of(document.layout.replace(LAYOUT_SLOT, "")):
            message = "The shared layout takes the place of this one, so its words would not be sent."
            yield "layout", f"{message} Leave only {LAYOUT_SLOT} here, or use no shared layout.", None
    for part, source in renderer.expanded():
        if part.endswith("email.html") and (page := _WHOLE_PAGE.search(source)):
            message = "This is a whole page, and the shared layout goes around it."
            advice = "Keep only what is inside <body>, or use no shared layout."
            yield part, f"{message} {advice}", line_of(source, page.start())
        elif part.startswith(shared.LAYOUT) and not renderer.expansion(part).faults:
            with suppress(RenderError):
                nodes = renderer.compile(source, part).nodes
                if not any(isinstance(node, TextNode) and CONTENT in node.text for node in nodes):
                    message = f"{LAYOUT_SLOT} cannot stand inside a condition, a loop or a comment."
                    yield part, message, line_of(source, source.index(CONTENT))


def image_faults(renderer: Renderer) -> Iterator[Fault]:
    document = renderer.document
    for name in {
        file.name: None for file in images.of_document(document) if renderer.images[file.name] != file
    }:
        owners = ["this wording"] * any(file.name == name for file in document.images)
        owners += [
            f"“{key}”" for key, each in document.shared.items() if any(f.name == name for f in each.images)
        ]
        yield "images", f"Different images are named “{name}”, in {' and '.join(owners)}. Rename one.", None
    used: dict[str, set[str]] = {locale: set() for locale in document.wording}
    for part, source in (*renderer.expanded(), ("layout", document.layout)):
        for found in _IMAGE.finditer(source) if "image:" in source else ():
            if fault := _address_fault(found, renderer):
                yield part, fault, line_of(source, found.start())
            else:
                for locale in used if part == "layout" else [part.split(".")[1]]:
                    used[locale].add(found[2])
    for locale, names in used.items():
        try:
            images.check_together(renderer.images[name] for name in names)
        except ValueError as error:
            yield "images", f"{error} ({locale}).", None


def _address_fault(found: re.Match[str], renderer: Renderer) -> str:
    if found[1] == "url(":
        return 'A style cannot show an uploaded image. Write <img src="image:NAME">.'
    if "{" in found[2]:
        return "Data cannot be part of an image's name. Choose between images with if."
    return (
        ""
        if found[2] in renderer.images
        else f"There is no image “{found[2]}”. Correct the name, or upload it."
    )
