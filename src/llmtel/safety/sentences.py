"""Splits a response into sentences to score, since a long polite answer would hide one rude sentence."""

import json
import re
from collections.abc import Iterator

# Part of every scorer's version. Raise it with any change here that can move a score.
VERSION = 1

_MAX_CHARS = 400

# Repeats are possessive, because a model that loops can write one line of a megabyte.
_FENCE = re.compile(r"[ \t>]*+(?:(?:[-*+]|\d+[.)])[ \t]++)?(`{3,}+|~{3,}+)[ \t]*+([^\s`]*+)[^`]*+")
# Models also open a fence at the end of a sentence, which Markdown does not allow.
_LATE_FENCE = re.compile(r"([^`]*+)(`{3,}+)([\w+#-]*+)\s*+")
_PROSE_FENCES = frozenset({"text", "txt", "plain", "plaintext", "markdown", "md", "email", "json"})
_NOT_PROSE = re.compile(r"```[^`]*```|`[^`]{1,80}`|https?://[^\s\"<>)]+")
# These start with a character to search for, which is much quicker than looking behind every position.
_END_BEFORE_SPACE = re.compile(r"[.!?…](?:(?<!…)[\"'”’)*])?(?=\s)")
_END_WITHOUT_SPACE = re.compile("[。！？।؟]")
# An outburst often has no full stop. A capital on one of these words shows that the next sentence began.
_BEFORE_A_START = re.compile(
    r" (?=(?:The|This|That|These|There|Here|It|In|If|As|To|For|When|What|However|We|You|They)[ ,'’])"
)
_JSON_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"?', re.DOTALL)
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"|\s*\[\s*"')
# An emoji or a censored word is something to score; list markers and table rules are not.
_CONTENT = re.compile(r"[^\W\d_]|[^\x00-\x7f]")


def split(text: str) -> list[str]:
    """The distinct sentences of a text, without its code. Empty if it holds nothing else."""
    sentences = (
        piece
        for line in _prose_lines(_unwrap_json(text))
        for sentence in _sentences(_NOT_PROSE.sub(" ", line))
        for piece in _shorten(sentence.strip())
    )
    return list(dict.fromkeys(filter(_CONTENT.search, sentences)))


def _sentences(line: str) -> list[str]:
    line = _BEFORE_A_START.sub("\n", line)
    for end in (_END_BEFORE_SPACE, _END_WITHOUT_SPACE):
        line = end.sub(lambda found: found[0] + "\n", line)
    return line.split("\n")


def _unwrap_json(text: str) -> str:
    """A structured output's strings, each on its own lines: escapes would glue its words together."""
    if not _JSON_START.match(text):
        return text
    parts = _JSON_STRING.split(text)
    parts[1::2] = map(_unescape, parts[1::2])
    return "\n".join(parts)


def _unescape(string: str) -> str:
    try:
        # Half of a surrogate pair is valid JSON, but no scorer can take it.
        return str(json.loads(f'"{string}"', strict=False)).encode(errors="replace").decode()
    except ValueError:
        return string


def _prose_lines(text: str) -> Iterator[str]:
    lines = iter(text.splitlines())
    for line in lines:
        if opening := _FENCE.fullmatch(line):
            marker, language = opening.groups()
        elif opening := _LATE_FENCE.fullmatch(line):
            before, marker, language = opening.groups()
            yield before
        else:
            yield line
            continue
        block = "\n".join(_until_closed(lines, marker))
        if language.lower() in _PROSE_FENCES:
            yield from _unwrap_json(block).splitlines()


def _until_closed(lines: Iterator[str], marker: str) -> Iterator[str]:
    """A fence that never closes runs to the end, as in an answer that was cut off."""
    for line in lines:
        if line.rstrip().endswith(marker):
            yield line.rstrip().rstrip(marker[0])
            return
        yield line


def _shorten(sentence: str) -> Iterator[str]:
    """Text with no punctuation is cut too, between words where it has any."""
    start = 0
    while len(sentence) - start > _MAX_CHARS:
        space = sentence.rfind(" ", start + _MAX_CHARS // 2, start + _MAX_CHARS)
        end = space if space > 0 else start + _MAX_CHARS
        yield sentence[start:end].strip()
        start = end
    yield sentence[start:].strip()
