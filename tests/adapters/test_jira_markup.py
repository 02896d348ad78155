import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.jira.markup import WikiMarkup
from adapters.report import Report

PIECES = [
    *"[]{}!|*_-+^~?#()\\:;.,&@/ \n\r\t\x1b\u2028\u202ePD",
    *("[~ann]", "[~accountid:1]", "!a.png!", "[a|b]", "{code}", "{noformat}", "----", "(x)"),
    *("h1.", "bq.", "https://", "example.org", "mailto:", "file:", "WID-1", "word"),
]
ACTIVE = re.compile(
    r"""[\[\]{}!|*_\-+^~?#(\\] | [\x00-\x1f\u2028] | ^(h[1-6]|bq)\. | :/ | mailto: | file:\S
    | :[)DP] | ;\)""",
    re.VERBOSE,
)
markup = WikiMarkup()


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_any_words_stay_words(words):
    spelt = markup.text(words)
    # An escaped character is inert. Whatever is left must be inert by itself.
    assert not ACTIVE.search(re.sub(r"\\[\[\]{}!|*_\-+^~?#(]", "\N{MIDDLE DOT}", spelt))
    assert re.findall("[a-zA-Z0-9]", spelt) == re.findall("[a-zA-Z0-9]", words)


@pytest.mark.parametrize(
    ("words", "spelt"),
    [
        ("Crash in Foo.bar, line 3: null", "Crash in Foo.bar, line 3: null"),
        ("[~ann]\n{code}", r"\[\~ann\] \{code\}"),
        (r"\[~ann]", "\N{FULLWIDTH REVERSE SOLIDUS}" + r"\[\~ann\]"),
        ("h1. Big", "h1 . Big"),
        ("xmailto:a", "xmailto :a"),
    ],
)
def test_spelling(words, spelt):
    assert markup.text(words) == spelt


@pytest.mark.parametrize(("key", "spelt"), [("MY_APP-12", "MY_APP-12"), ("[~ann]", r"\[\~ann\]")])
def test_only_a_true_key_is_left_for_jira_to_link(key, spelt):
    report = Report(id="1", key=key, created=datetime(2026, 1, 1, tzinfo=UTC), summary="")
    assert markup.reference(report) == spelt
