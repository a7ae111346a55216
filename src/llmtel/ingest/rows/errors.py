"""Reads errors in all their forms. Only codes are kept, because a message can quote a key or a prompt."""

import re
from typing import Any

from llmtel.ingest.records.coercion import NULL_WORDS, as_text, parse_object
from llmtel.ingest.rows.content_filter import read_verdicts
from llmtel.ingest.rows.labels import SECRET
from llmtel.store.schema import CallRow

_CODE = re.compile(r"[A-Za-z0-9_.:-]{1,64}")
_KEY_LIKE = re.compile(r"sk-.*|(?=.*[0-9])[A-Za-z0-9]{32,}")
_STATUS_CODE = re.compile(r"[45][0-9][0-9]")
_STATUS_IN_TEXT = re.compile(r"(?:^|(?:error|status)[ _]code[:=]? ?|HTTP )([45][0-9][0-9])(?: |,|$)", re.I)
_CODE_IN_TEXT = re.compile(r"""["']code["']: ?["']([\w.-]{1,64})["']""")
_EXCEPTION = re.compile(r"\b[A-Z][A-Za-z]{2,40}(?:Error|Exception|Timeout)\b")
_CONNECTION_ERROR = re.compile(
    r"timed?[ _]?out|connect(?:ion)?[ _]?(?:error|reset|refused|aborted)|econn(?:reset|refused)", re.I
)
_SEARCHED_CHARS = 20_000

# These infer a code from the message. "quota" alone is not enough: Azure's rate limit message has it too.
_CODES_BY_MESSAGE = (
    (re.compile(r"exceeded your current quota|insufficient_quota", re.I), "insufficient_quota"),
    (
        re.compile(r"rate[ _]?limit ?(?:reached|exceeded|error)|exceeded [\w ]{0,12}rate limit", re.I),
        "rate_limit_exceeded",
    ),
    (re.compile(r"content management policy|ResponsibleAIPolicyViolation", re.I), "content_filter"),
    (re.compile(r"maximum context length|exceeds the context window", re.I), "context_length_exceeded"),
)
_FILTER_CODES = ("ResponsibleAIPolicyViolation", "ContentFiltered")


def read_error(row: CallRow, error: Any) -> None:
    """Add what an error says to the row. Successful bodies carry a null or empty one."""
    if isinstance(error, list):
        error = error[-1] if error else None
    if isinstance(error, dict):
        if any(error.values()):
            _read_object(row, error)
    elif isinstance(error, str):
        if error.strip().lower() not in (*NULL_WORDS, "false", "0", "{}", "[]"):
            _read_text(row, error)
    elif error:
        read_code(row, None if error is True else as_text(error), None)


def read_code(row: CallRow, code: str | None, kind: str | None) -> None:
    """Set the error's code and type, replacing earlier ones. A code that is prose is read as a message."""
    row.has_error = True
    row.error_type = _safe_code(kind) or row.error_type
    row.error_code = _safe_code(code) or row.error_code
    if code and not _safe_code(code):
        _read_message(row, code)
    elif code and _STATUS_CODE.fullmatch(code):
        _imply_status(row, code)
    if _CONNECTION_ERROR.search(f"{row.error_code} {row.error_type}") and (row.status_code or 0) < 400:
        row.is_connection_error = True


def _read_object(row: CallRow, error: dict[str, Any]) -> None:
    while isinstance(error.get("error"), dict):
        error = error["error"]
    for key in ("status", "status_code", "statusCode"):
        _imply_status(row, error.get(key))
    code, kind = (None if error.get(key) is None else as_text(error[key]) for key in ("code", "type"))
    inner = error.get("innererror") or error.get("inner_error")
    if isinstance(inner, dict):
        read_verdicts(
            row, inner.get("content_filter_result") or inner.get("content_filter_results"), "prompt"
        )
        if inner.get("code") in _FILTER_CODES:
            code = "content_filter"
    read_verdicts(row, error.get("content_filters"), "prompt")
    read_code(row, code, kind)
    message = error.get("message") or error.get("error")
    if isinstance(message, str) and not code:
        _read_message(row, message)


def _read_text(row: CallRow, text: str) -> None:
    """Read an error that is JSON text, or an exception as Python prints it: `Error code: 429 - {...}`."""
    start, end = text.find("{"), text.rfind("}")
    body = parse_object(text[start : end + 1]) if 0 <= start < end else None
    if isinstance(body, dict) and not body.keys().isdisjoint(("error", "code", "message", "statusCode")):
        _read_message(row, text[:start])
        _read_object(row, body)
    elif re.fullmatch(r"[a-z]+(_[a-z]+)+|timeout|[45][0-9][0-9]", text):
        read_code(row, text, None)
    else:
        _read_message(row, text)


def _read_message(row: CallRow, text: str) -> None:
    text = text[:_SEARCHED_CHARS]
    row.has_error = True
    if status := _STATUS_IN_TEXT.search(text):
        _imply_status(row, status[1])
    if not row.error_type and (exception := _EXCEPTION.search(text)):
        row.error_type = exception[0]
    if not row.error_code:
        quoted = _CODE_IN_TEXT.search(text)
        guesses = (code for pattern, code in _CODES_BY_MESSAGE if pattern.search(text))
        row.error_code = _safe_code(quoted[1]) if quoted else next(guesses, None)
    if not row.error_code and (row.status_code or 0) < 400 and _CONNECTION_ERROR.search(text):
        row.is_connection_error = True


def _imply_status(row: CallRow, value: Any) -> None:
    # A stream that fails midway has already answered 200, so its error does not give the HTTP status.
    if row.status_code is None and not row.is_stream and _STATUS_CODE.fullmatch(str(value)):
        row.status_code = int(value)


def _safe_code(text: str | None) -> str | None:
    if not text or text.lower() in NULL_WORDS or not _CODE.fullmatch(text):
        return None
    return None if _KEY_LIKE.fullmatch(text) or SECRET.search(text) else text
