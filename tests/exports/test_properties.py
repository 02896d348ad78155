import csv
import io
import json
from contextlib import suppress
from datetime import UTC, datetime
from unicodedata import is_normalized
from xml.sax.saxutils import escape

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from adapters.exports import ExportError, Options, read_reports
from adapters.report import Report

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
LETTERS = st.one_of(st.sampled_from("\"',;|<>&{}[]\\\n\t "), st.characters(categories=["L", "N"]))
TEXT = st.text(LETTERS, max_size=30).map(lambda text: f"a{text}z")
TIMES = st.datetimes(datetime(1971, 1, 1), datetime(2060, 1, 1)).map(  # noqa: DTZ001
    lambda time: time.replace(microsecond=0, tzinfo=UTC)
)
REPORT = st.builds(
    Report,
    id=st.integers(1, 10**9).map(str),
    created=TIMES,
    summary=TEXT.filter(lambda text: is_normalized("NFC", text)),
    description=TEXT,
)
REPORTS = st.lists(REPORT, min_size=1, max_size=3, unique_by=lambda report: report.id)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("a1 \ud83d", max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["name", "id", "time", "type", "content"]), inner, max_size=2
        )
    ),
    max_leaves=4,
)


@seeded
@given(
    reports=REPORTS,
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    spelling=st.sampled_from(["%Y-%m-%d %X", "%d.%m.%Y %X", "%d/%b/%Y %I:%M:%S %p", "%c"]),
    header=st.sampled_from(["id", "Bug ID"]),
)
def test_any_table_gives_back_its_reports(save, reports, delimiter, quoting, spelling, header):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerow([header, "Created", "SUMMARY", "description"])
    writer.writerows(
        [r.id, r.created.strftime(spelling), r.summary, r.description] for r in reports
    )
    assert read_reports(save(text.getvalue()), Options(date_order="dmy")) == reports


@seeded
@given(reports=REPORTS)
def test_json_and_xml_give_back_their_reports(save, reports):
    rows = msgspec.to_builtins(reports)
    bugs = "".join(
        f"<bug><bug_id>{r.id}</bug_id><creation_ts>{r.created}</creation_ts>"
        f"<short_desc>{escape(r.summary)}</short_desc><long_desc><bug_when>{r.created}</bug_when>"
        f"<thetext>{escape(r.description)}</thetext></long_desc></bug>"
        for r in reports
    )
    issues = json.dumps({"issues": [{"id": row["id"], "fields": row} for row in rows]})
    for content in (rows, json.dumps(rows, indent=1), f"<bugzilla>{bugs}</bugzilla>", issues):
        assert read_reports(save(content)) == reports


@pytest.mark.parametrize(
    "name", ["own.jsonl", "own.csv", "jira.csv", "jira.xml", "bugzilla.xml", "jira.json"]
)
@seeded
@given(data=st.data())
def test_a_damaged_file_is_stored_or_refused_with_nothing_stored(files, take, history, name, data):
    whole = (files / name).read_bytes()
    start = data.draw(st.integers(0, len(whole)))
    patch = data.draw(st.binary(max_size=3) | st.sampled_from([b'"', b"\n", b",", b"9" * 30]))
    before = history.revision
    try:
        take(whole[:start] + patch + whole[start + data.draw(st.integers(0, 40)) :])
    except ExportError as error:
        assert "\n" not in str(error)
        assert history.revision == before
    assert all(report.created.tzinfo for report in history.reports())


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("name", ["own.jsonl", "jira.json", "bugzilla.json"])
@seeded
@given(data=st.data(), odd=JSON)
def test_any_value_in_any_place_is_refused_or_can_be_read_back(
    files, take, history, name, data, odd
):
    document, _ = json.JSONDecoder().raw_decode((files / name).read_text(encoding="utf-8"))
    found = list(places(document))
    parent, key = found[data.draw(st.integers(0, len(found) - 1))]
    parent[key] = odd
    with suppress(ExportError):
        take([document])
    assert all(isinstance(report.summary, str) for report in history.reports())
