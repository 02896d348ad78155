"""Walks over duplicate links give the plain answer, for work that does not grow with a chain."""

import random
import sys
from pathlib import Path

import pytest

from tests.models.trackers import day, engine_for, report
from triagebot import features
from triagebot.tasks.model import Model

# What each report is closed as a duplicate of.
SHAPES = {
    "chain": lambda n: n - 1,
    "chain to newer reports": lambda n: n + 1,
    "star": lambda n: 0,
    "circle": lambda n: n - 1 if n else 299,
}


def duplicate(n, original, closed):
    fields = {"resolution": "DUPLICATE", "resolved": day(closed), "duplicate_of": str(original)}
    return report(n, f"printer jams on model x{n}", **fields)


def lines_run_on_links(folder, original_of):
    """Train on 300 duplicates and answer the last 20, counting lines in the code for links."""
    reports = [duplicate(n, original_of(n), n + 0.5) for n in range(300)]
    engine = engine_for(folder, reports)
    files = {str(Path(features.__file__).with_name(name)) for name in ("links.py", "outcomes.py")}
    lines = 0

    def count(frame, event, _):
        nonlocal lines
        lines += event == "line"
        return count if frame.f_code.co_filename in files else None

    tracer = sys.gettrace()
    sys.settrace(count)
    try:
        engine.use(*Model.fit(engine.features, day(400)), "v1")
        for asked in reports[-20:]:
            assert engine.suggest(asked.as_filed(), now=day(400)).of("duplicates")
    finally:
        sys.settrace(tracer)
    return lines


@pytest.fixture(scope="module")
def for_pairs(tmp_path_factory):
    return lines_run_on_links(tmp_path_factory.mktemp("pairs"), lambda n: n - n % 2)


@pytest.mark.parametrize("shape", SHAPES)
def test_one_large_group_costs_about_as_much_as_many_pairs(tmp_path, for_pairs, shape):
    assert lines_run_on_links(tmp_path, SHAPES[shape]) < 2 * for_pairs


def plain_original(links, id, now):
    chain = [id]
    while id in links and links[id][0] < now:
        id = links[id][1]
        if id in chain:
            return min(chain[chain.index(id) :])
        chain.append(id)
    return id


@pytest.mark.parametrize("seed", range(20))
def test_the_original_is_that_of_a_plain_walk_whatever_was_asked_before(tmp_path, seed):
    rng, ids = random.Random(seed), "abcdefghij"
    found, links = engine_for(tmp_path, []).features.timeline.links, {}
    for _ in range(1000):
        id, now = rng.choice(ids), rng.randrange(1, 16)
        if (step := rng.random()) < 0.1:
            links[id] = rng.randrange(10), rng.choice(ids)
            found.set(id, links[id])
        elif step < 0.12:
            links.pop(id, None)
            found.set(id, None)
        else:
            assert found.original(id, now) == plain_original(links, id, now)
            repeats = sum(time < now and other == id for time, other in links.values())
            assert found.times_repeated(id, now) == repeats


def test_a_chain_that_leaves_the_history_ends_at_its_last_held_report(tmp_path):
    engine = engine_for(tmp_path, [duplicate(n, n - 1, n + 0.5) for n in range(5, 9)])
    engine.use(*Model.fit(engine.features, day(20)), "v1")
    found = engine.suggest(report(10, "printer jams on model x8")).of("duplicates")
    assert [duplicate.value for duplicate in found] == ["5"]
