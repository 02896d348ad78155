import csv
import io
import json
import os
import re
import shutil
import subprocess
from datetime import timedelta
from html import unescape

import pytest

from adapters.report import Person
from triagebot.clock import wall_clock
from triagebot.errors import UserError
from triagebot.triage.queue import Entry
from triagebot.views.queue import as_csv

MARKUP = "[/b] <img src=x onerror=alert(1)></script>\x1b[2J"


def test_it_lists_the_untriaged_most_severe_first_and_writes_nothing(triager, sample):
    written = triager.written()
    entries = triager.json("queue")
    untouched = {r.id for r in (*sample.reports, *sample.arrivals, *sample.burst) if not r.comments}
    assert {entry["id"] for entry in entries} == untouched
    severe = [bool(e["suggested_severity"]) or e["severity"] == "critical" for e in entries]
    assert any(severe) and severe == sorted(severe, reverse=True)
    (duplicate,) = (entry for entry in entries if entry["id"] == sample.duplicate.id)
    assert duplicate["duplicates"][0]["name"] == sample.original.id
    assert triager.written() == written


def test_it_narrows_and_sorts_by_age(triager, sample):
    entries = triager.json("queue", "--sort", "oldest", "--component", "search", "--limit", 3)
    waiting = [r.id for r in sample.reports if r.component == "Search" and not r.comments]
    assert [entry["id"] for entry in entries] == waiting[:3]


@pytest.mark.parametrize("order", ["severe", "oldest"])
def test_a_limit_gives_the_head_of_the_whole_queue_and_its_length(triager, order):
    whole = triager.json("queue", "--sort", order)
    head = triager.json("queue", "--sort", order, "--limit", 2)
    assert [entry["id"] for entry in head] == [entry["id"] for entry in whole[:2]]
    assert f"untriaged: 2 of {len(whole)}." in triager.run("queue", "--sort", order, "--limit", 2)


def test_mistakes_are_refused(triager, tmp_path):
    with pytest.raises(UserError, match='the nearest is "Larkspur"'):
        triager.run("queue", "--product", "Larkspr")
    with pytest.raises(UserError, match="create the folder"):
        triager.run("queue", "--html", tmp_path / "missing" / "queue.html")


def test_it_links_to_the_tracker_and_writes_nothing_there(triager, site):
    settings = site.settings().model_dump(mode="json", exclude_defaults=True)
    settings["kind"] = site.settings().kind
    table = "\n".join(f"{name} = {json.dumps(value)}" for name, value in settings.items())
    triager.config.write_text(f"[encoder]\nenabled = false\n[tracker]\n{table}\n")
    for store in "history", "ledger":
        (triager.folder / "state" / f"{store}.sqlite").unlink()
    new, triaged = site.file("The app crashes"), site.file("The note is lost")
    site.change(triaged, by=site.people[1], assignee=site.people[1])
    triager.run("sync")
    (entry,) = (e for e in triager.json("queue") if e["id"] in (new, triaged))
    assert entry["id"] == new
    assert entry["name"] in entry["url"] if site.settings().url else entry["url"] is None
    assert site.writes == 0


def test_a_reporters_words_stay_text_in_every_form(triager, sample, tmp_path):
    triager.file("9001", sample.vague, summary=f"={MARKUP}", component='"><script>')
    triager.run("sync")
    table = triager.run("queue", "--component", '"><script>')
    assert "[/b] <img" in table and "\x1b" not in table
    triager.run("queue", "--csv", tmp_path / "q.csv", "--html", tmp_path / "q.html")
    with (tmp_path / "q.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["report"]: row for row in csv.DictReader(file)}
    assert rows["9001"]["summary"].startswith("'=[/b]")
    assert rows[sample.duplicate.id]["duplicates"].startswith(sample.original.id)
    page = (tmp_path / "q.html").read_text(encoding="utf-8")
    assert "<img" not in page and page.count("<script") == page.count("</script") == 1


@pytest.mark.parametrize(
    "summary",
    ["=1+1", "+1", "-1", "@A1", "\t=1", "\r\n=1", " =1", "\uff1d1", "a;=1", 'a;"=1', "a\n=1"],
)
@pytest.mark.parametrize("delimiter", ",;")
def test_no_cell_is_a_formula_whichever_the_delimiter(summary, delimiter):
    blank = dict.fromkeys(("url", "product", "component", "severity"))
    entry = Entry(id="1", name="1", created=wall_clock(), summary=summary, **blank)
    rows = list(csv.reader(io.StringIO(as_csv([entry])), delimiter=delimiter))
    assert len(rows) == 2
    assert not [cell for cell in rows[1] if cell.strip().startswith(tuple("=+-@\uff1d"))]


CLICKS = """
const seen = {};
const shown = () => [...document.querySelectorAll("tbody tr")]
  .filter(row => row.checkVisibility()).map(row => row.cells[0].dataset.key);
const fields = document.forms[0].elements;
const type = (field, value) => {
  field.value = value;
  field.dispatchEvent(new Event("input", {bubbles: true}));
};
const sortBy = column => document.querySelectorAll("th button")[column].click();
seen.first = shown();
sortBy(1); seen.oldest = shown();
sortBy(1); seen.newest = shown();
sortBy(3); seen.severe = shown();
type(fields.words, "ZEPPELIN onerror"); seen.typed = shown(); seen.count = fields.count.value;
type(fields.words, ""); type(fields.place, "Larkspur / Search"); seen.search = shown();
type(fields.place, ""); document.querySelector("[value=duplicates]").click();
seen.repeated = shown();
seen.background = getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number);
seen.loaded = performance.getEntriesByType("resource").length + document.images.length;
document.title = JSON.stringify(seen);
"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
@pytest.mark.parametrize("dark", [False, True])
def test_the_page_sorts_and_filters_in_a_browser(triager, sample, tmp_path, dark):
    triager.file("9001", sample.vague, summary=f"Zeppelin {MARKUP}")
    triager.run("sync")
    path = tmp_path / "queue.html"
    entries = triager.json("queue", "--html", path)
    page = path.read_text(encoding="utf-8")
    path.write_text(page.replace("</script>", f"{CLICKS}</script>"), encoding="utf-8")

    seen = json.loads(title_in_browser(path, dark))
    ids = [entry["id"] for entry in entries]
    assert seen["first"] == seen["severe"] == ids
    by_age = [entry["id"] for entry in sorted(entries, key=lambda entry: entry["created"])]
    assert seen["oldest"] == seen["newest"][::-1] == by_age
    assert (seen["typed"], seen["count"]) == (["9001"], f"1 of {len(ids)} reports")
    assert seen["search"] == [e["id"] for e in entries if e["component"] == "Search"]
    assert seen["repeated"] == [e["id"] for e in entries if e["duplicates"]]
    assert (max(seen["background"]) < 128) == dark
    assert seen["loaded"] == 0


def title_in_browser(path, dark):
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={path.parent / 'profile'}",
        f"--blink-settings=preferredColorScheme={0 if dark else 1}",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),  # it does not start as root otherwise
    ]
    command = ["chromium", *flags, "--dump-dom", path.as_uri()]
    browser = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    return unescape(re.search("<title>(.*?)</title>", browser.stdout)[1])


def test_a_report_that_turned_private_is_shown_nowhere_even_before_a_sync(
    triager, sample, monkeypatch
):
    for report in sample.original, sample.severe:
        triager.amend(report.id, restricted=True)
    monkeypatch.setattr("triagebot.ingest.access.FRESH", timedelta())  # the demo's checks are old
    files = triager.folder / "queue.csv", triager.folder / "queue.html"
    files[0].touch(mode=0o644)
    shown = triager.run("explain", sample.duplicate.id) + triager.run(
        "suggest", sample.duplicate.id
    )
    shown += triager.run("queue", "--json", "--csv", files[0], "--html", files[1])
    shown += "".join(file.read_text() for file in files)
    assert sample.duplicate.summary in shown
    assert sample.original.summary not in shown and sample.severe.summary not in shown
    assert {file.stat().st_mode & 0o777 for file in files} == {0o600}


def test_every_row_has_the_best_three_and_its_people(triager, sample):
    entries = triager.json("queue", "--since", "1h")
    assert {entry["id"] for entry in entries} >= {report.id for report in sample.arrivals}
    assert len(entries) < len(triager.json("queue"))
    (vague,) = (entry for entry in entries if entry["id"] == sample.vague.id)
    assert not vague["fixers"]
    assert [len(vague["best"][task]) for task in ("duplicates", "severity", "fixers")] == [3, 3, 3]
    assert (vague["status"], vague["reporter"]) == ("NEW", sample.vague.reporter)


def test_stored_suggestions_need_no_model_and_go_with_a_purge(triager, sample, monkeypatch):
    first = triager.json("queue")
    with monkeypatch.context() as patch:
        patch.delattr("triagebot.tasks.engine.Engine")
        assert triager.json("queue") == first
    triager.file("9001", sample.vague, summary="Okapi stampede in the export dialog")
    triager.file("9002", sample.vague, summary="Export dialog shows an okapi")
    triager.run("sync")
    assert "okapi" in triager.run("queue", "--json")
    triager.amend("9001", restricted=True)
    triager.amend("9002", summary="Export dialog shows an animal", restricted=True)
    triager.run("sync")
    files = (path for path in (triager.folder / "state").rglob("*") if path.is_file())
    assert not any(b"okapi" in path.read_bytes().lower() for path in files)


def test_someone_whose_account_was_disabled_is_no_longer_offered(triager, monkeypatch):
    def offered():
        return {hint["name"] for e in triager.json("queue") for hint in e["best"]["fixers"]}

    name = min(offered())
    monkeypatch.setattr(
        "adapters.local.LocalTracker.people",
        lambda _, names: [Person(other, enabled=other != name) for other in names],
    )
    assert name not in offered()
