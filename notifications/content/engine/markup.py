"""The part of Markdown that wording uses: bold, italics, headings, lists, tables, links, images, quotes and rules.

Anything else is text. Where typed characters could be meant either way, as in `&copy;`, Markdown's reading
holds and the place is reported as a problem, which keeps a draft from being submitted.
"""

import re
from collections.abc import Callable, Iterator

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from notifications.content.engine import emphasis, links
from notifications.content.engine.slots import AFTER_TAG, SLOT

BlockRule = Callable[[StateBlock, int, int, bool], bool]
# A line, counted from 0, and what is wrong with it.
LineProblem = tuple[int, str]

IF_NO_LINK = 'If it is no link, put a space before the bracket, or write it as {{ "(" }}.'

# `1)`, `01.` and a year are text, since HTML's lists would not show them as typed.
_ITEM = re.compile(r"(?:-|(?:0|[1-9][0-9]{0,2})\.)[ \t]+\S")
# What a reader takes for a line of a list, markup or not.
_IN_LIST = re.compile(rf"(?:[-*+•]|\(?(?:\d+|[a-z]|{SLOT.pattern})[.)])?[ \t]+\S")
# A clause whose number stays text, such as `(a)`, `iv.` or `4.2`.
_CLAUSE = re.compile(r"(?:\(?(?:\d+|[a-zA-Z]|[ivx]+|[IVX]+)[.)]|\d+(?:\.\d+)+\.?)[ \t]+\S")
# An item that is indented by this much more than another belongs to it.
_NESTING = 2
_HEADING = re.compile(r"#{1,6}[ \t]+(?=\S)")
_QUOTE = re.compile(r">[ \t]+\S")
_RULE = re.compile(r"-[- \t]*$")
_UNDER_HEADER = re.compile(r"(?=.*\|)(?=.*--)[-|: \t]+$")
_JOINED_TO_ROW = re.compile(r"-[: \t]*\|\|")
_BAR = re.compile(r"(?<!\\)\|")
_ESCAPE = re.compile(r"\\([*_#+.()\[\]|<>!&`-])")
_IN_ANGLES = re.compile(r"<((?:https?://|mailto:|tel:)[^\s<>]+|[\w.+-]+@[\w.-]+)>", re.IGNORECASE)
_ESCAPE_IN_TARGET = re.compile(r"\]\([^\n)\]\\]*\\")


def _as_typed(text: str) -> str:
    return f'To show it as typed, write {{{{ "{text}" }}}}.'


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _only_at(start: re.Pattern[str], rule: BlockRule) -> BlockRule:
    def read(state: StateBlock, first: int, end: int, silent: bool) -> bool:
        return bool(start.match(_line(state, first))) and rule(state, first, end, silent)

    return read


def _list(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """However far it is indented. Under a clause that is text, it is text too, and so keeps its place."""
    if silent and state.parentType == "paragraph" and state.sCount[first] >= state.blkIndent + _NESTING:
        above = _line(state, first - 1)
        if _ITEM.match(above) or _CLAUSE.match(above) or _CLAUSE.match(_line(state, state.line)):
            return False
    outer, state.listIndent = state.listIndent, -1
    found = rules_block.list_block(state, first, end, silent)
    state.listIndent = outer
    return found


def _clause_after_bullet(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Ends the list. Markdown would take the next clause for more of the last bullet."""
    is_outside = silent and state.sCount[first] < state.blkIndent
    return is_outside and state.tokens[-1].markup == "-" and bool(_CLAUSE.match(_line(state, first)))


def _heading(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """With any # that ends it."""
    if (found := rules_block.heading(state, first, end, silent)) and not silent:
        state.tokens[-2].content = _line(state, first).lstrip("#").strip(" \t")
    return found


def _paragraph(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """With its indentation."""
    follows_table = bool(state.tokens) and state.tokens[-1].type == "table_close"
    rules_block.paragraph(state, first, end, silent)
    lines = state.getLines(first, state.line, state.blkIndent, False).split("\n")
    state.tokens[-2].content = "\n".join(line.rstrip(" \t") for line in lines)
    if follows_table and _line(state, first).startswith("|"):
        state.env["problems"].append((first, "An empty line parts this row from its table."))
    for number, line in enumerate(lines, first):
        if _UNDER_HEADER.match(line):
            state.env["problems"].append((number, "A table needs a heading above this line for each column."))
        elif "--" in line and _JOINED_TO_ROW.search(line):
            state.env["problems"].append((number, "The table's rows run together. Write %} in place of -%}."))
    return True


def _table(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Up to a line without a bar, and with the cells that a row has too many, which go into its last."""
    if not (found := rules_block.table(state, first, end, True)) or silent:
        return found
    start = len(state.tokens)
    last = next((number for number in range(first + 2, end) if "|" not in _line(state, number)), end)
    rules_block.table(state, first, last, False)
    rows: dict[int, list[Token]] = {}
    for token in state.tokens[start:]:
        if token.type == "inline" and token.map:
            rows.setdefault(token.map[0], []).append(token)
    for number, cells in rows.items():
        line = _line(state, number).strip()
        typed = _BAR.split(line.removeprefix("|"))
        if extra := "|".join(typed[len(cells) :]).removesuffix("|").strip():
            cells[-1].content += f" | {extra}"
            state.env["problems"].append((number, f"This row has more cells than the table's {len(cells)}."))
        if "\\|" in line:
            state.env["problems"].append(
                (number, 'The \\ before | would be lost. Write the bar as {{ "|" }}.')
            )
    return True


def _escape(state: StateInline, silent: bool) -> bool:
    if not (found := _ESCAPE.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("text_special", "", 0)
        token.content, token.markup = found[1], found[0]
    state.pos = found.end()
    return True


def _link_in_angles(state: StateInline, silent: bool) -> bool:
    """With its angle brackets."""
    found = _IN_ANGLES.match(state.src, state.pos, state.posMax)
    if not found or not rules_inline.autolink(state, True):
        return False
    if not silent:
        state.pending += "<"
        target = found[1] if links.USABLE.match(found[1]) else f"mailto:{found[1]}"
        opening = state.push("link_open", "a", 1)
        opening.attrs, opening.markup = {"href": state.md.normalizeLink(target)}, "autolink"
        state.pending += found[1]
        state.push("link_close", "a", -1)
        state.pending += ">"
    return True


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.disable(["code", "fence", "reference", "html_block", "lheading"])
    parser.disable(["newline", "backticks", "html_inline", "emphasis", "text_join"])
    blocks, inline = parser.block.ruler, parser.inline.ruler
    # `alt` names the blocks that a rule may interrupt.
    anything = ["paragraph", "blockquote", "list"]
    blocks.at("table", _table, {"alt": ["paragraph"]})
    blocks.at("blockquote", _only_at(_QUOTE, rules_block.blockquote), {"alt": anything})
    blocks.at("hr", _only_at(_RULE, rules_block.hr), {"alt": anything})
    blocks.at("list", _only_at(_ITEM, _list), {"alt": ["paragraph", "blockquote"]})
    blocks.after("list", "clause", _clause_after_bullet, {"alt": ["paragraph"]})
    blocks.at("heading", _only_at(_HEADING, _heading), {"alt": ["paragraph", "blockquote"]})
    blocks.at("paragraph", _paragraph)
    inline.at("escape", _escape)
    inline.at("autolink", _link_in_angles)
    inline.before("link", "marks", emphasis.read_marks)
    return parser


PARSER = _parser()


def _belong_together(before: str, after: list[str]) -> bool:
    if "|" in before and "|" in after[0]:
        return not (after[1:] and _UNDER_HEADER.match(after[1]))
    return all(map(_IN_LIST.match, (before, after[0]))) or before[:1] == after[0][:1] == ">"


def _without_tag_lines(frame: str) -> list[tuple[int, str]]:
    """The lines, numbered. One that held only tags is an empty line, but not between rows or items."""
    typed = [
        (number, line.replace(AFTER_TAG, ""))
        for number, line in enumerate(frame.split("\n"))
        if AFTER_TAG not in line or line.strip(f" \t{AFTER_TAG}")
    ]
    lines = typed[:1]
    for index, (number, line) in enumerate(typed[1:], 1):
        last, before = typed[index - 1]
        if number > last + 1 and not _belong_together(before, [text for _, text in typed[index : index + 2]]):
            lines.append((last + 1, ""))
        lines.append((number, line))
    return lines


def _nested(lines: list[str]) -> Iterator[str]:
    """Moves what is indented under an item out to the item's words, where Markdown looks for it."""
    # Of each open item: the column of its mark, that of its words, and how far it was moved.
    items: list[tuple[int, int, int]] = []
    for before, line in zip(["", *lines], lines, strict=False):
        text = line.lstrip(" \t")
        indent, item = len(line.removesuffix(text).expandtabs(4)), _ITEM.match(text)
        while text and items and indent < items[-1][0] + _NESTING and (item or not before.strip()):
            items.pop()
        shift = 0
        if text and items and indent >= items[-1][0] + _NESTING:
            _, words, moved = items[-1]
            shift = moved + max(words - indent, 0)
        if item:
            items.append((indent, indent + len(text.split()[0]) + 1, shift))
        yield " " * (indent + shift) + text if shift else line


def _problem_at(token: Token, before: Token | None, after: Token | None) -> str:
    if token.type == "text_special" and token.markup.startswith("&"):
        return f"Type the character itself in place of {token.markup}. {_as_typed(token.markup)}"
    if token.type == "text_special":
        return f"The \\ before {token.content} would be lost, so take it out. {_as_typed(token.markup)}"
    if token.markup == "__":
        return f"Write bold as **bold**: __ would be lost. {_as_typed('__')}"
    if "title" in token.attrs:
        return "Most readers never see a link's title. Put these words in the text."
    if token.type == "link_open" and after and after.type == "link_close":
        return "This link has no words, so nobody would see it."
    if token.type == "image" and before and before.content[-1:].strip() and before.type == "text":
        return "A ! before [ makes an image, and would be lost. Put a space before an image, or after the !."
    if token.type == "image" and any(each.attrs for each in token.children or ()):
        return "An image's description cannot hold a link or an image."
    if token.type == "text" and "](" in token.content:
        return f"This link would be sent as raw text. {links.SCHEMES} Write a space as %20. {IF_NO_LINK}"
    return ""


def _finish(parent: Token, line: int, problems: list[LineProblem]) -> int:
    """Pair the emphasis, and note each token's line and problem. Return the last line."""
    tokens = [each for each in emphasis.paired(parent.children or []) if each.content or each.type != "text"]
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        token.map = [line, line + 1]
        if message := _problem_at(token, before, after):
            problems.append((line + token.content.count("\n", 0, max(token.content.find("]("), 0)), message))
        if token.type == "image":
            line = _finish(token, line, problems)
        elif token.type == "text":
            line += token.content.count("\n")
        elif token.type == "text_special":
            token.type = "text"
    parent.children = tokens
    return line


def _line_problems(lines: list[str], tokens: list[Token]) -> Iterator[LineProblem]:
    for number, line in enumerate(lines):
        if _ESCAPE_IN_TARGET.search(line):
            yield number, "A link cannot hold a \\."
    for token in tokens:
        if token.type == "list_item_open" and token.map and token.info.startswith("0") and token.info != "0":
            yield token.map[0], f"In a list, {token.info} would lose its zero."


def parse(frame: str) -> tuple[list[Token], list[LineProblem], list[int]]:
    """The tokens and the problems, and for each line that they count, that line in `frame`."""
    numbered = _without_tag_lines(frame)
    lines = list(_nested([line for _, line in numbered]))
    problems: list[LineProblem] = []
    tokens = PARSER.parse("\n".join(lines), {"problems": problems})
    # At its limit, the parser would leave the rest out.
    if any(token.level >= PARSER.options["maxNesting"] - 1 for token in tokens):
        raise RecursionError
    for token in tokens:
        if token.type == "inline" and token.map:
            _finish(token, token.map[0], problems)
    return tokens, [*problems, *_line_problems(lines, tokens)], [number for number, _ in numbered]
