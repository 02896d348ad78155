"""Made-up files in the shapes that real exports have."""

from datetime import UTC, datetime
from pathlib import Path
from unicodedata import normalize

import pytest

from adapters.exports import ExportError
from adapters.exports.options import parse_options
from adapters.settings import TrackerSettings
from triagebot.config.vocabulary import Vocabulary
from triagebot.views.coverage import coverage

CASES = Path(__file__).parent / "cases"
WORDS = Vocabulary()


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def fixers(history):
    fixed = (r for r in history.reports() if WORDS.is_fixed(r.resolution) and r.resolved)
    return [report.assignee for report in fixed]


@pytest.mark.parametrize(
    ("name", "count", "fixed_by", "filed"),
    [
        ("jira-done-no-resolution.csv", 3, ["ben", "dee"], "2025-07-14 10:38"),
        ("jira-spanish.csv", 2, ["ben"], "2025-08-29 09:29"),
        ("jira-french.csv", 1, [], "2026-02-19 19:31"),
        ("jira-polish.csv", 1, [], "2021-02-12 22:19"),
        ("jira-portuguese.csv", 1, ["ben"], "2026-04-26 12:55"),
        ("jira-spanish-restricted.csv", 1, [], "2025-09-24 08:44"),
        ("jira-russian-resolution.xml", 1, ["ben"], "2024-09-09 07:00"),
        ("jira-comment-edited.csv", 1, [], "2023-01-21 15:22"),
    ],
)
def test_jiras_exports_give_their_reports_and_fixes(take, history, name, count, fixed_by, filed):
    take(CASES / name)
    assert (len(history), fixers(history)) == (count, fixed_by)
    assert history.reports()[0].created == at(filed)


@pytest.mark.parametrize(
    ("name", "field", "values"),
    [
        ("jira-spanish.csv", "resolved", [at("2025-12-04 16:40"), None]),
        ("jira-spanish.csv", "severity", ["High", "Medium"]),
        ("jira-french.csv", "resolved", [None]),
        ("jira-polish.csv", "resolved", [None]),
        ("jira-priority-no-key.csv", "severity", ["Blocker", "Minor"]),
        ("jira-display-name-only.json", "assignee", ["Ben Example"]),
        ("open-with-resolved-time.csv", "resolved", [None, None, at("2024-01-19 10:00")]),
        ("several-originals.csv", "duplicate_of", [None, None, "20101"]),
        ("bughub-header.csv", "duplicate_of", [None, "11"]),
        ("bughub-header.csv", "resolved", [at("2001-11-09 21:31:47"), at("2001-10-12 14:00")]),
    ],
)
def test_a_field_is_read(take, history, name, field, values):
    take(CASES / name)
    assert [getattr(report, field) for report in history.reports()] == values


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gh-issue-list.json", "GitHub"), ("jira-xml-copied-from-browser.xml", "This XML file does")],
)
def test_a_refusal_names_what_the_file_is(take, name, cause):
    with pytest.raises(ExportError, match=cause):
        take(CASES / name)


def test_a_comment_without_a_time_is_left_out_with_a_note(take):
    assert any(
        "comments without a time" in n for n in take(CASES / "jira-comment-edited.csv").notes
    )


def test_the_summary_asks_only_for_what_no_report_has(take, history):
    take(CASES / "jira-own-priorities.csv")
    summary = coverage(history, WORDS)
    assert "'P1-Immediate' (1), 'P3-Medium' (1)" in summary
    assert "no report has a severity" not in summary
    take(CASES / "jira-priority-no-key.csv")
    assert "no fixes with an assignee, since no report has an assignee;" in coverage(history, WORDS)


def test_a_status_that_is_open_outweighs_a_closing_time(take, history):
    take("id,created,title,status,resolution,resolved\n1,2024-01-02,Tabs,REOPENED,,2024-02-01\n")
    assert WORDS.is_open(history.get("1"))


def test_an_export_without_status_categories_does_not_undo_a_fix(take, history):
    header = "Issue key,Summary,Created,Assignee,Status,Resolution"
    take(f"{header},Status Category\nA-1,Crash,2024-01-02,ben,Live,,Done\n")
    take(f"{header}\nA-1,Crash,2024-01-02,ben,Live,\n")
    assert fixers(history) == ["ben"]


@pytest.mark.parametrize("field", ["security_level", "groups", "restricted"])
def test_naming_columns_is_enough_for_an_unknown_language(take, history, field):
    text = (
        "Yhteenveto,Avain,Luotu,Tärkeys,Suojaustaso\n"
        "Kaatuu,A-1,29/elok./25 9:29,High,\nSalainen,A-2,30/elok./25 9:29,Low,Sisäinen\n"
    )
    with pytest.raises(ExportError, match=r"Yhteenveto.*--column"):
        take(text)
    named = ["Yhteenveto=summary", "Avain=key", "Luotu=created", "Tärkeys=priority"]
    notes = take(text, columns=parse_options(TrackerSettings(), columns=named).columns).notes
    assert any("'Suojaustaso'" in note for note in notes)
    assert any("HEADER=security_level" in note for note in notes)
    named.append(f"Suojaustaso={field}")
    take(text, columns=parse_options(TrackerSettings(), columns=named).columns)
    assert [(r.id, r.severity, r.created.month) for r in history.reports()] == [("A-1", "High", 8)]


@pytest.mark.parametrize(
    ("written", "moment"),
    [
        ("03/Mrz/25 9:29 PM", "2025-03-03 21:29"),
        ("03/sept./25 9:29 p. m.", "2025-09-03 21:29"),
        ("03/juil./25 12:05 AM", "2025-07-03 00:05"),
        ("03/lip/25 21:29", "2025-07-03 21:29"),
        ("03/окт/25 21:29", "2025-10-03 21:29"),
        ("03/8月/25 9:29 午後", "2025-08-03 21:29"),
        ("03/十一月/25 9:29 下午", "2025-11-03 21:29"),
        ("3 de agosto de 2025 21:29", "2025-08-03 21:29"),
        ("3. Dezember 2025", "2025-12-03 00:00"),
    ],
)
def test_months_are_read_in_any_language(take, history, written, moment):
    take(f"id,summary,created\n1,Crash,{written}\n")
    assert history.get("1").created == at(moment)


@pytest.mark.parametrize("written", ["03/jui/25", "3 listopada 2025"])
def test_a_name_of_two_months_is_refused(take, written):
    with pytest.raises(ExportError, match="more than one month"):
        take(f"id,summary,created\n1,Crash,{written}\n")


def test_accents_may_be_separate_characters(take, history):
    take(normalize("NFD", (CASES / "jira-french.csv").read_text(encoding="utf-8")))
    assert history.get("701").created == at("2026-02-19 19:31")
