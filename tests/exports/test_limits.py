import gzip
import subprocess
import sys

import pytest

from adapters.exports import ExportError, read_reports
from adapters.tracker import MAX_DESCRIPTION

BUG = "<bugzilla><bug><bug_id>1</bug_id><creation_ts>2024-03-04</creation_ts>"
CAPPED = """
import resource, sys
from pathlib import Path
from adapters.exports import ExportError, read_reports

resource.setrlimit(resource.RLIMIT_DATA, (500 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for path in sys.argv[1:]:
    try:
        print(len(read_reports(Path(path))), "reports")
    except ExportError as error:
        print(error)
"""
# How a file starts, what then fills a gigabyte of it, and the limit that it meets.
ENDLESS = [
    ('{"summary": "', "x", "characters in one record"),
    ('[\n{"summary": "', "x", "characters in one record"),
    ('[\n{"labels": [', "[],", "values in one record"),
    ('[\n{"labels": ', "[", "levels of nesting"),
    ('id,summary\n1,"', "x" * 99 + "\n", "characters in one cell"),
    ("id,summary\n", '"\n"' + "," * 999, "cells in one row"),
    (BUG + "<short_desc>", "x", "characters in <short_desc>"),
    (BUG + '<cc name="', "x", "characters in one tag"),
    (BUG, "<a>", "levels of nesting"),
]


def test_endless_input_is_refused_within_a_cap_on_memory_and_time(save):
    paths = []
    for start, filling, _ in ENDLESS:
        megabyte = gzip.compress(filling.encode() * (2**20 // len(filling)))
        paths.append(save(gzip.compress(start.encode()) + megabyte * 1024))
    run = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    for line, (*_, limit) in zip(run.stdout.splitlines(), ENDLESS, strict=True):
        assert "over the limit" in line
        assert limit in line


def test_json_nesting_has_the_stated_limit(save):
    def nested(levels):
        lists = "[" * (levels - 1) + "]" * (levels - 1)
        return save(f'{{"id": 1, "created": "2024-03-04", "summary": "[S]", "x": {lists}}}')

    assert len(read_reports(nested(200))) == 1
    with pytest.raises(ExportError, match="200 levels of nesting"):
        read_reports(nested(201))


def test_a_pasted_log_is_cut(save):
    path = save('id,created,summary,description\n1,2024-03-04,S,"' + "at frame\n" * 600_000 + '."')
    assert MAX_DESCRIPTION - 10 < len(read_reports(path)[0].description) <= MAX_DESCRIPTION


def test_entities_are_refused(save):
    other = save("words from another file")
    for entity in ('"words"', f'SYSTEM "{other.as_uri()}"'):
        doctype = f"<!DOCTYPE bugzilla [<!ENTITY e {entity}>]>"
        with pytest.raises(ExportError, match="declares XML entities"):
            read_reports(save(f"{doctype}{BUG}<short_desc>&e;</short_desc></bug></bugzilla>"))


def test_an_external_definition_is_not_loaded(save):
    doctype = f'<!DOCTYPE bugzilla SYSTEM "{save("not a definition <").as_uri()}">'
    assert read_reports(save(f"{doctype}{BUG}<short_desc>S</short_desc></bug></bugzilla>"))
