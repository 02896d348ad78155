import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.bugzilla.markup import BugzillaMarkup
from adapters.report import Report

markup = BugzillaMarkup()

# What Bugzilla links in a plain-text comment, and the marks it leaves for itself while it does.
LINKED = re.compile(
    r"(bugs?|comments?|attachment)\s*#?\s*[0-9]|\w@\w|[\ufdd2\ufdd3]"
    r"|(https?|ftp|ircs?|mid|news|view-source|mailto):\S",
    re.IGNORECASE,
)
PIECES = (
    *("bug", "Bugs", "COMMENT", "comments", "attachment", "#", "1", "23", ",", "a", "@", "x.org"),
    *("http", "HTTPS", "mid", "news", "view-source", "mailto", ":", "//", "www."),
    *(" ", "\t", "\n", "\r", "\xa0", "\u2028", "\u200b", "\u202e", "\x1b", "\ufdd2", "\ufdd3"),
)


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join) | st.text())
def test_anyones_words_stay_on_one_line_and_link_nowhere(words):
    text = markup.text(words)
    assert not LINKED.search(text)
    assert len(text.splitlines()) <= 1 and "\x1b" not in text
    assert re.findall("[A-Za-z0-9]", text) == re.findall("[A-Za-z0-9]", words)


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("Like Bug #12, comment 3", "Like Bug №12, comment №3"),
        ("See http:evil.test", "See http: evil.test"),
        ("List<T>.Add(*x) fails in C#: error CS0012", "List<T>.Add(*x) fails in C#: error CS0012"),
    ],
)
def test_words_stay_readable(words, text):
    assert markup.text(words) == text


def test_a_reference_is_bugzillas_own():
    report = Report(id="812", created=datetime(2027, 1, 4, tzinfo=UTC), summary="Crash")
    assert markup.reference(report) == "bug 812"
