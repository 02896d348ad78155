"""Copies, templates, stack traces and bursts are told on any history, however young."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from tests.models.trackers import day, report, trained

FILLER = ["login times out", "export loses colours", "search is slow", "fonts look blurred"]
SUMMARY = "Uploading a scanned invoice freezes the ledger view"
BODY = "Choose a large scan, press upload, and watch the totals stop updating."
TRACE = "java.lang.IllegalStateException: closed\n" + "".join(
    f"\tat org.example.cache.{name}(Cache.java:7)\n" for name in ("get", "load", "open", "run")
)
FORM = "Tick all that apply\nI have searched the open reports\nI use the newest release\n{}\nThanks"


def filed(id, minutes, summary=SUMMARY, description=BODY, **fields):
    fields = {"reporter": f"visitor{id}", "description": description} | fields
    return replace(report(id, summary, **fields), created=day(50) + timedelta(minutes=minutes))


@pytest.fixture
def ask(tmp_path):
    def ask(new, *older, **options):
        engine = trained(tmp_path, [*(report(n, FILLER[n % 4]) for n in range(40)), *older])
        return engine.suggest(new, **options).of("duplicates")

    return ask


def kinds(predictions):
    return {p.value: p.kind for p in predictions if p.kind != "burst"}


def test_the_first_of_many_copies_is_named_and_the_burst_is_counted(ask):
    found = ask(filed(900, 200), *(filed(100 + n, n) for n in range(150)))
    assert (found[0].kind, found[0].value) == ("copy", "100")
    assert found[0].reasons[0].text == "the same text"
    assert found[-1].kind == "burst" and len(found[-1].cites) == 150


def test_an_open_copy_comes_before_a_fixed_one(ask):
    fixed = filed(100, 0, resolution="FIXED", resolved=day(50) + timedelta(minutes=1))
    assert ask(filed(900, 9), fixed, filed(101, 5))[0].value == "101"


def test_a_copy_of_a_marked_duplicate_leads_to_the_original(ask):
    closed = {"resolution": "DUPLICATE", "resolved": day(50) + timedelta(minutes=1)}
    first = ask(filed(900, 9), filed(100, 0, duplicate_of="3", **closed))[0]
    assert (first.kind, first.value, first.reasons[0].reports) == ("copy", "3", ("100",))


def test_times_and_addresses_do_not_make_a_text_different(ask):
    log = BODY + "\nStopped at {} in 0x{}"
    older, new = filed(100, 0, description=log.format("09:01:02", "7fa")), filed(900, 9)
    assert ask(replace(new, description=log.format("10:11:12", "8bc")), older)[0].kind == "copy"


@pytest.mark.parametrize(
    ("summary", "body", "one", "other"),
    [
        (SUMMARY, BODY + " Error {}", "0x80070005", "0xC0000135"),
        ("Folding is broken for {} source files", BODY, "C++", "C#"),
        (SUMMARY, BODY + " See https://example.org/tests/{}", "1041", "2977"),
        (SUMMARY, BODY + " and so on" * 3000 + " {}", "then it hangs", "until it recovers"),
        ("The toolbar is {}hidden in full screen mode", BODY, "", "not "),
        (SUMMARY, BODY + "{}", "", " OutOfMemoryError while loading"),
    ],
    ids=["code", "language", "link", "tail", "negation", "exception"],
)
def test_a_small_difference_that_matters_makes_no_copy(ask, summary, body, one, other):
    older, new = (
        filed(id, id, summary.format(x), body.format(x)) for id, x in ((100, one), (900, other))
    )
    assert kinds(ask(new, older))["100"] != "copy"


def test_near_empty_text_is_no_copy(ask):
    empty = ("crash", "will add details")
    assert kinds(ask(filed(900, 9, *empty), filed(100, 0, *empty)))["100"] == "sibling"


@pytest.mark.parametrize(
    ("older", "new"),
    [
        (
            ("Test io/read-01.py fails", "io/read-01.py"),
            ("Test io/seek-07.py fails", "io/seek-07.py"),
        ),
        (("Please package Inkwell 1.2", "Take 1.2"), ("Please package Inkwell 2.0", "Take 2.0")),
        (("Nightly job failed", "It raised KeyError"), ("Nightly job failed", "It raised OSError")),
        (("[Bug]", "The cursor blinks too fast"), ("[Bug]", "Dates lose their zone on import")),
    ],
)
def test_reports_from_a_new_template_that_differ_in_what_matters(ask, older, new):
    found = ask(
        filed(900, 9, new[0], FORM.format(new[1])), filed(100, 0, older[0], FORM.format(older[1]))
    )
    assert kinds(found)["100"] == "sibling"


def test_the_same_stack_trace_is_a_reason_and_no_proof(ask):
    first = ask(filed(900, 9, "Crash on start", TRACE), filed(100, 0, "Cache error", TRACE))[0]
    assert (first.kind, first.reasons[0].text) == ("duplicate", "the same stack trace")


def test_three_people_with_one_crash_are_a_burst_and_one_person_is_not(ask):
    titles = ["Crash on start", "Cannot open my project", "It dies at once"]
    crashes = [filed(100 + n, n, title, TRACE) for n, title in enumerate(titles)]
    assert ask(crashes[2], *crashes[:2])[-1].cites == {"100", "101"}
    by_one = [replace(crash, reporter="rita") for crash in crashes]
    assert ask(by_one[2], *by_one[:2])[-1].kind != "burst"


def test_unmarked_copies_pool_their_probability_in_the_first(ask):
    new = filed(900, 9, "Ledger view freezes", "It happens when I upload a scanned invoice.")
    found = ask(new, *(filed(100 + n, n) for n in range(4)))
    members = [p for p in found if p.kind == "member"]
    assert (found[0].kind, found[0].value) == ("duplicate", "100") and len(members) == 3
    assert found[0].probability > sum(member.probability for member in members)


def test_what_the_reporter_added_is_read(ask):
    assert ask(filed(900, 9, "It hangs", ""), filed(100, 0), added=BODY)[0].value == "100"
