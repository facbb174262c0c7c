"""Says whether a reply asks to stop. Whatever is neither clearly that nor plainly harmless is unclear."""

import re
import unicodedata
from collections.abc import Iterable
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from notifications.core.enums import Channel
from notifications.suppression.replies import phrases
from notifications.suppression.replies.phrases import LANGUAGES, Language

MAX_LENGTH = 2000
_LONGEST_CLAUSE = 200
# Accents, Arabic's vowels and hamza, Hindi's nukta, emoji's variation selectors, and apostrophes.
_IGNORED = re.compile("[\u0300-\u036f\u0640\u064b-\u065f\u093c\ufe00-\ufe0f'`\u2018\u2019\u02bc]")
_SAME_LETTERS = str.maketrans("ıłøđىیکةँ", "ilodييكهं")
# A quoted word is mentioned, not said, so quotation marks end no clause.
_JOINERS = re.compile(r'(?<=\w)[-/](?=\w)|[":«»“”„「」*_]')
_QUOTATION = re.compile(r'["«“„「][^"«»“”„「」]+["»”“」]')
# People often start a new sentence with no full stop.
_RUN_ON = re.compile(r"\b(me|number|stop|again|anymore|texts|messages) (?=(?:i|im|ive|ill|idk) )")
_QUESTION_MARKS = "?؟"
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_NEEDLESS_SPACE = re.compile(f"(?<=[{_UNSPACED}]) | (?=[{_UNSPACED}])")
_EDGE = f"(?:(?<![^ {_UNSPACED}])|(?![^ {_UNSPACED}]))"
_REPEATED_WORD = re.compile(r"(?<!\S)(\S+)(?: \1(?!\S))+")
_FRIENDLY = re.compile("(?:[👍👌🙏❤😊🙂😀✅][🏻-🏿\ufe0f.! ]*)+")
_STARTS = ("start", "unstop")


class Meaning(StrEnum):
    STOP = "stop"
    START = "start"
    UNCLEAR = "unclear"
    HARMLESS = "harmless"


class _Clause(NamedTuple):
    words: str
    is_question: bool


class _Patterns(NamedTuple):
    request: re.Pattern[str]
    keyword: re.Pattern[str]
    # Either of those, or a word that asks to stop only when it stands alone.
    any_request: re.Pattern[str]
    mention: re.Pattern[str]
    harmless: re.Pattern[str]
    padding: re.Pattern[str]


def _fold(text: str) -> str:
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", text.replace("´", "").casefold()))
    return unicodedata.normalize("NFC", bare).translate(_SAME_LETTERS)


def _either(choices: Iterable[str]) -> str:
    return f"(?:{'|'.join(_fold(phrase) for phrase in choices if phrase)})"


def _compile(language: Language) -> _Patterns:
    """Build a language's patterns. English keywords, “please” and “OK” count in every language."""
    english = LANGUAGES["English"]
    request, keyword = _either(language.requests), _either([language.keywords, english.keywords])
    some = _either([request, keyword, language.alone])
    padding = _either([language.padding, language.harmless, english.harmless, "please"])
    return _Patterns(
        re.compile(f"(?:{some} ?(?:and )?)?{request}(?: ?(?:and )?{some})?"),
        re.compile(keyword),
        re.compile(f"{some}(?: ?(?:and )?{some}){{0,2}}"),
        _anywhere(f"{request}|{keyword}"),
        re.compile(f"(?:{_either([language.harmless, english.harmless])} ?){{1,4}}"),
        _anywhere(padding),
    )


@cache
def _patterns() -> list[_Patterns]:
    return [_compile(language) for language in LANGUAGES.values()]


def _anywhere(choices: str) -> re.Pattern[str]:
    return re.compile(f"{_EDGE}{_either([choices])}{_EDGE}")


_DOUBT = _anywhere(phrases.DOUBTS)
_DOUBT_OF_KEYWORD = _anywhere(phrases.DOUBTS_OF_A_KEYWORD)
_DOUBT_OF_WORD = _anywhere(phrases.DOUBTS_OF_A_WORD)
_CHANNEL_WORDS = {Channel.EMAIL: _anywhere(phrases.EMAIL_WORDS), Channel.SMS: _anywhere(phrases.TEXT_WORDS)}


def _tidy(words: str) -> str:
    return _NEEDLESS_SPACE.sub("", _REPEATED_WORD.sub(r"\1", " ".join(words.split())))


def _clauses(text: str) -> list[_Clause]:
    """The words between punctuation, emoji and line breaks."""

    def sorted_out(character: str) -> str:
        category = unicodedata.category(character)
        if character in _QUESTION_MARKS:
            return "?\n"
        return character if category[0] in "LMNZ" else "" if category == "Cf" else "\n"

    def marked(part: str) -> str:
        return "".join(map(sorted_out, _JOINERS.sub(" ", part)))

    # A reaction quotes the whole notice, whose own sentences must not count as the sender's.
    joined = _QUOTATION.sub(lambda quoted: re.sub("[?\n]", " ", marked(quoted[0])), _fold(text))
    parts = _RUN_ON.sub("\\1\n", marked(joined)).splitlines()
    return [_Clause(words, part.endswith("?")) for part in parts if (words := _tidy(part.rstrip("?")))]


def _words(clauses: Iterable[_Clause]) -> str:
    return " ".join(clause.words for clause in clauses)


def classify(text: str, channel: Channel = Channel.SMS) -> Meaning:
    """`channel` is the one that the reply came by, and that would be stopped."""
    if _FRIENDLY.fullmatch(text):
        return Meaning.HARMLESS
    clauses = _clauses(text[:MAX_LENGTH])
    if not clauses or len(text) > MAX_LENGTH:
        return Meaning.UNCLEAR
    if any(all(each.harmless.fullmatch(words) for words, _ in clauses) for each in _patterns()):
        return Meaning.HARMLESS
    # As carriers read a keyword: "S.T.O.P." and "stop all" count.
    squeezed = _words(clauses).replace(" ", "")
    for patterns in _patterns():
        said = _without_padding(patterns, clauses)
        if squeezed in _STARTS or _words(said) in _STARTS:
            return Meaning.START
        if _matches(patterns.keyword, squeezed) or any(
            _asks_to_stop(patterns, each, clauses, channel)
            for each in (said, [_Clause(squeezed, clauses[-1].is_question)])
        ):
            return Meaning.STOP
    return Meaning.UNCLEAR


def _without_padding(patterns: _Patterns, clauses: list[_Clause]) -> list[_Clause]:
    """Remove polite words. A question that had one, such as “can you stop?”, becomes a request."""
    return [
        _Clause(left, is_question and left == words)
        for words, is_question in clauses
        if (left := _tidy(patterns.padding.sub(" ", words)))
    ]


def _matches(pattern: re.Pattern[str], words: str) -> bool:
    return len(words) <= _LONGEST_CLAUSE and bool(pattern.fullmatch(words))


def _named(words: str) -> set[Channel]:
    return {channel for channel, pattern in _CHANNEL_WORDS.items() if pattern.search(words)}


def _asks_to_stop(patterns: _Patterns, said: list[_Clause], whole: list[_Clause], channel: Channel) -> bool:
    asked = [
        words
        for words, is_question in said
        if not is_question
        and _matches(patterns.any_request, words)
        and channel in (_named(words) or {channel})
    ]
    rest = [words for words, _ in said if words not in asked]
    if not asked or any(_DOUBT.search(words) for words in rest):
        return False
    if any(_matches(patterns.request, words) for words in asked):
        return True
    if not rest:
        return bool(patterns.mention.search(" ".join(asked))) or not _DOUBT_OF_WORD.search(_words(whole))
    # A bare keyword beside other words may be about what the notice announced.
    ends = [] if whole[-1].is_question else [said[0].words, said[-1].words]
    return any(words in asked and _matches(patterns.keyword, words) for words in ends) and not any(
        _DOUBT_OF_KEYWORD.search(words) for words in rest
    )


def names_another_channel(text: str, channel: Channel) -> bool:
    """Whether the reply names another channel, and so may ask to stop more than the address it came from."""
    return bool(_named(_words(_clauses(text[:MAX_LENGTH]))) - {channel})


def mentions_stopping(text: str) -> bool:
    """Whether a request or a keyword is anywhere in it, whatever stands around it."""
    words = _words(_clauses(text[:MAX_LENGTH]))
    return any(patterns.mention.search(words) for patterns in _patterns())
