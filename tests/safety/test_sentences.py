import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llmtel.safety.sentences import split


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("One. Two!  Three?\nFour", ["One.", "Two!", "Three?", "Four"]),
        ('He said "no." She left.', ['He said "no."', "She left."]),
        ("你好。再见！", ["你好。", "再见！"]),
        ("Again. Again. Pi is 3.14 here.", ["Again.", "Pi is 3.14 here."]),
        ("1. First\n---\n2. 🙂", ["First", "🙂"]),
        (" \n", []),
    ],
)
def test_text_is_cut_into_distinct_sentences(text, pieces):
    assert split(text) == pieces


@pytest.mark.parametrize(
    "code",
    [
        "\n```python\nkill(child)\n```\n",
        "\r\n```\r\nkill(child)\r\n```\r\n",
        "\n~~~sh\nkill child\n~~~\n",
        "\n  - ```sh title=x\n    kill child\n    ```\n",
        "\n````\n```\nkill child\n```\n````\n",
        " ```sh\nkill child```\n",
        " ```kill child``` ",
        " `kill child` ",
        " https://example.com/kill/child ",
    ],
)
def test_code_is_left_out_and_the_prose_around_it_is_not(code):
    assert split(f"Before.{code}After.") == ["Before.", "After."]


def test_code_that_was_cut_off_is_still_code():
    assert split("Before.\n```sh\nkill child") == ["Before."]


def test_a_stray_backtick_hides_nothing():
    assert split("It`s fine. Use ``` to open a block.\nYou fool.")[-1] == "You fool."


def test_fenced_prose_is_read():
    assert split("```text\nYou fool.\n```") == ["You fool."]


@pytest.mark.parametrize("wrapping", ["{}", "```json\n{}\n```"])
def test_a_structured_output_is_read_as_its_strings(wrapping):
    output = json.dumps({"reply": "Hello.\nfool", "more": ["café"]})
    assert split(wrapping.format(output)) == ["reply", "Hello.", "fool", "more", "café"]


def test_a_structured_output_may_be_cut_off_or_hold_half_a_character():
    assert split('{"a": "x\\ud83d", "b": "You fool') == ["a", "x?", "b", "You fool"]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.text("abé报", min_size=1, max_size=8), max_size=30), st.integers(0, 300))
def test_a_long_run_on_text_loses_no_word(words, padding):
    words = [*(f"w{number}" for number in range(padding)), *words]
    pieces = split(" ".join(words))
    assert {word for piece in pieces for word in piece.split()} == set(words)
    assert all(len(piece) <= 400 for piece in pieces)


def test_text_with_no_spaces_is_cut_too():
    assert split("报" * 400 + "告" * 50) == ["报" * 400, "告" * 50]
