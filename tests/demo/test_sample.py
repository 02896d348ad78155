from collections import Counter
from datetime import timedelta

import pytest

from triagebot.demo.sample import END, INBOXES, LEAVER, NEWCOMER, ROBOT, generate

SAMPLE = generate()


def test_a_seed_tells_one_story_whenever_it_ends():
    def summaries(sample):
        return [report.summary for report in (*sample.reports, *sample.arrivals)]

    assert generate() == SAMPLE
    assert summaries(generate(end=END + timedelta(days=400))) == summaries(SAMPLE)
    assert summaries(generate(seed=2)) != summaries(SAMPLE)


@pytest.mark.parametrize("size", [50, 400])
def test_it_has_the_size_asked_for_and_nothing_from_after_its_end(size):
    sample = generate(size)
    assert len({report.id for report in (*sample.reports, *sample.arrivals)}) == size + 4
    assert all(report == report.as_of(sample.end) for report in sample.reports)
    assert all(report.created > sample.end for report in sample.arrivals)


def test_the_history_rewinds_to_untriaged_reports():
    for filed in (report.as_filed() for report in SAMPLE.reports):
        assert (filed.status, filed.resolution) == ("NEW", None)
        assert filed.assignee == INBOXES[filed.component]


def test_duplicates_are_reworded_and_marked_within_days():
    by_id = {report.id: report for report in SAMPLE.reports}
    duplicates = [report for report in SAMPLE.reports if report.duplicate_of]
    assert 0.10 < len(duplicates) / len(by_id) < 0.14
    for report in duplicates:
        original = by_id[report.duplicate_of]
        assert original.created <= report.created
        assert original.summary != report.summary
        assert report.resolved - report.created < timedelta(days=5)


def test_severe_bugs_are_usually_filed_as_normal():
    filed = Counter(r.as_filed().severity for r in SAMPLE.reports if r.severity == "critical")
    assert filed["normal"] > 3 * filed["critical"] > 0


def test_people_come_and_go():
    def ages(name):
        return [(END - c.time).days for r in SAMPLE.reports for c in r.comments if c.author == name]

    assert min(ages(LEAVER)) > 350
    assert max(ages(NEWCOMER)) <= 100
    assert ages(ROBOT)
    assert ROBOT not in {change.who for report in SAMPLE.reports for change in report.history}
