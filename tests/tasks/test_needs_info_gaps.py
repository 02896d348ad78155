"""What a report is said to lack, and the request that follows from it."""

import subprocess
import sys

import pytest

from tests.models.trackers import report
from triagebot.config.vocabulary import Vocabulary
from triagebot.tasks.needs_info.gaps import Findings, Gap, examine
from triagebot.tasks.needs_info.request import draft_request

FORM = """Description of Problem:

Steps to reproduce the problem:
1.
2.

### Actual Results
<!-- Paste the log, and say which version you use. -->
**Expected Results:**

How often does this happen?
"""
ALL_FOR_A_CRASH = (Gap.STEPS, Gap.VERSION, Gap.LOG)


def findings(summary, description=None, **fields):
    return examine(report(1, summary, description=description, **fields), Vocabulary())


@pytest.mark.parametrize(
    "description", [None, "will add details", FORM, "> Could you add the steps, or a log?\nlater"]
)
def test_a_promise_a_form_and_a_quotation_say_nothing(description):
    assert findings("crash", description) == Findings(ALL_FOR_A_CRASH, is_empty=True)


def test_a_filled_form_is_not_empty():
    filled = FORM.replace("1.", "1. Open a large notebook and rotate the page")
    assert findings("crash", filled) == Findings((Gap.VERSION, Gap.LOG))


@pytest.mark.parametrize(
    ("summary", "description", "version", "gaps"),
    [
        ("The editor crashes", "It is random, on the laptop", "2.1", (Gap.STEPS, Gap.LOG)),
        ("The editor crashes when I paste a table", None, "2.1", (Gap.LOG,)),
        ("The editor crashes when I paste a table", "In 2.1. Backtrace: #0 paste", None, ()),
        ("Sync fails when I rename a folder", None, "unspecified", (Gap.VERSION,)),
        ("The page margins look wrong", None, "2.1", (Gap.STEPS, Gap.EXPECTED)),
        ("Watches cannot be deleted", "Add one that crashes the app, then open the list", "2", ()),
        ("crash", "Created attachment 12", None, ()),
    ],
)
def test_only_what_is_missing_is_named(summary, description, version, gaps):
    assert findings(summary, description, version=version) == Findings(gaps)


@pytest.mark.parametrize(
    ("summary", "fields"),
    [
        ("Dark mode", {"type": "New Feature"}),
        ("Dark mode", {"severity": "enhancement"}),
        ("Add dark mode", {}),
        ("It would be nice not to lose the tabs", {}),
        ("Flaky build", {"reporter": "ann", "assignee": "ann"}),
    ],
)
def test_a_wish_or_a_task_lacks_nothing(summary, fields):
    assert findings(summary, **fields) == Findings()


def test_a_crash_is_a_bug_even_where_everything_is_filed_as_an_enhancement():
    assert findings("crash", severity="enhancement").is_empty


@pytest.mark.parametrize(
    "text",
    [
        "Crash beim Speichern, wenn ich eine Tabelle einfüge: the file cannot be saved",
        "Crash cuando guardo una nota con tablas",
        "保存大文件时程序崩溃 crash",
        "Crash при сохранении большого файла",
    ],
)
def test_another_language_is_not_told_that_it_lacks_anything(text):
    assert findings(text) == Findings()


def test_the_draft_asks_for_the_gaps_or_in_general_and_quotes_nothing():
    asked = draft_request(report(1, "Okapi crash", version="2.1"), Vocabulary())
    assert "steps" in asked and "log" in asked and "version" not in asked and "Okapi" not in asked
    assert "tell us a little more" in draft_request(report(1, ""), Vocabulary())


def test_drafting_loads_no_numeric_library():
    code = "import sys, triagebot.tasks.needs_info.request; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
