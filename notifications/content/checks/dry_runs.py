"""Renders a document with its samples and with edge cases, to find messages that would be wrong."""

import re
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from notifications.content import sms
from notifications.content.checks import edge_cases, static_analysis
from notifications.content.document import Document
from notifications.content.engine import links, markdown, markup, own_html
from notifications.content.engine.rendering import Renderer, RenderError
from notifications.content.engine.skeleton import Skeleton, line_at
from notifications.content.engine.slots import SLOT, has_slot, to_format_string
from notifications.core.enums import Channel

_MAX_VARIATIONS = 400
# Processor time for each language. Only wording that is near the limits of rendering needs so much.
_MAX_SECONDS = 2.0
_UNENCODED = re.compile(rf"https?://[^/?#\s]*[/?]\S*{edge_cases.TEXT}")
# Only HTML has anchors, and images that are written into it.
_WITHIN_HTML = ("#", "data:image/")


@dataclass
class DryRun:
    # Mistakes that would be sent, each as its part, line and description.
    mistakes: list[tuple[str, int, str]] = field(default_factory=list)
    refusals: list[RenderError] = field(default_factory=list)
    frames: set[str] = field(default_factory=set)


def dead_links(found: links.Links, values: list[str] | None, *, is_html: bool) -> Iterator[tuple[int, str]]:
    """The line, from 0, and the fault of each bad link. Without values, only the author's own text is checked."""
    encoded = found.encode(values) if values else []
    for line, target in found.targets:
        if (is_html and target.startswith(_WITHIN_HTML)) or (values is None and SLOT.match(target)):
            continue
        if values is None and has_slot(target):
            fault = "" if links.USABLE.fullmatch(target) else links.SCHEMES
        else:
            fault = links.fault(to_format_string(target).format(*encoded))
        if fault:
            may_be_text = not (is_html or has_slot(target) or links.USABLE.match(target))
            yield line, f"{fault} {markup.IF_NO_LINK}" if may_be_text else fault


def _mistakes(run: Skeleton, *, is_sample: bool) -> Iterator[tuple[int, str]]:
    yield from run.problems
    found, in_frame = None, []
    # Rendering refuses what cannot be converted.
    with suppress(RecursionError, AssertionError):
        if run.is_html:
            found = own_html.convert(run.frame).links
        elif run.is_markup:
            parts = markdown.convert(run.frame)
            found, in_frame = parts.links, list(parts.problems)
    found = found or links.in_plain_text(run.frame)
    in_frame += dead_links(found, run.values if is_sample else None, is_html=run.is_html)
    lines = run.source_lines() if in_frame else {}
    # A clause that was read apart knows the line better.
    in_clauses = [each for clause in run.clauses for each in _mistakes(clause, is_sample=is_sample)]
    yield from in_clauses
    for line, message in in_frame:
        if not any(known.startswith(message) for _, known in in_clauses):
            yield lines.get(line, 1), message
    for slot, value in enumerate(found.encode(run.values)):
        is_joined = edge_cases.TEXT in value and value != edge_cases.TEXT
        if is_joined and (
            _UNENCODED.match(value) or (slot in found.places and found.places[slot].base is None)
        ):
            yield (
                line_at(run.statement_of(slot)),
                "Data is joined into this link without being encoded. Write it in the link itself, as in"
                " https://example.com/?id={{ id }}, or pass it through url_encode first.",
            )


class DryRunRenderer(Renderer):
    """A renderer that keeps each intermediate result, so that it can be inspected. Lines are those of expansions."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._runs: list[tuple[str, Skeleton]] = []

    def run(self, source: str, part: str, variables: dict[str, Any]) -> Skeleton:
        run = super().run(source, part, variables)
        self._runs.append((part, run))
        return run

    def dry_run(self, data: dict[str, Any], locale: str, *, is_sample: bool) -> DryRun:
        result, self._runs = DryRun(), []
        for channel in self.document.channels:
            try:
                content = self._render(channel, data, locale, "UTC")
                if channel == Channel.SMS and is_sample:
                    _check_segments(content["text"], locale)
            except RenderError as error:
                result.refusals.append(error)
                if error.runaway:
                    break
        for part, run in self._runs:
            result.frames.add(run.frame)
            result.mistakes += [(part, *mistake) for mistake in _mistakes(run, is_sample=is_sample)]
        return result

    def with_edge_cases(self, locale: str) -> Iterator[tuple[str, DryRun]]:
        """Changes one thing at a time, and goes on from each change that led into another branch."""
        variations = edge_cases.EdgeCases(self.document.contract, self._compared(locale))
        starts = deque(("", data) for data in self.document.samples.values())
        seen = {frame for _, data in starts for frame in self.dry_run(data, locale, is_sample=False).frames}
        tried, deadline = 0, time.thread_time() + _MAX_SECONDS
        while starts:
            earlier, start = starts.popleft()
            for change, data in variations.of(start):
                if tried == _MAX_VARIATIONS or time.thread_time() > deadline:
                    return
                if any(self.contract.faults(data)):
                    continue
                tried += 1
                result = self.dry_run(data, locale, is_sample=False)
                yield earlier + change, result
                # A branch may need a field that the sample lacks.
                if result.frames - seen or (result.refusals and not earlier):
                    seen |= result.frames
                    starts.append((f"{earlier}{change} and ", data))

    def _compared(self, locale: str) -> dict[str, list[Any]]:
        compared: dict[str, list[Any]] = {}
        for part, source in self.expanded():
            if part.split(".")[1] == locale:
                for name, values in static_analysis.compared_values(self.compile(source, part)):
                    compared[name] = list(dict.fromkeys([*compared.get(name, ()), *values]))
        return compared


def _check_segments(text: str, locale: str) -> None:
    if (size := sms.measure(text)).segments > sms.MAX_SEGMENTS:
        raise RenderError(
            f"The text message takes {size.segments} segments in {size.encoding}; the limit is {sms.MAX_SEGMENTS}.",
            part=f"wording.{locale}.sms.body",
            line=1,
        )
