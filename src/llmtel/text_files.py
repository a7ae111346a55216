"""Reads the text files that people write, such as settings, lists of ids and graded sheets."""

import codecs
from pathlib import Path

from llmtel.errors import UsageError


def decode_text(data: bytes) -> str:
    """UTF-8, or UTF-16 with a byte order mark, as some Windows programs save."""
    return data.decode(
        "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    )


def read_text(path: Path) -> str:
    """For a file that is named on the command line."""
    try:
        return decode_text(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
