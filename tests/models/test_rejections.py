"""What triagers reject teaches the next training."""

from statistics import fmean

from tests.models.trackers import engine_for
from triagebot.demo.sample import generate
from triagebot.tasks.model import Model


def test_rejected_matches_become_less_likely(tmp_path):
    story = generate(600)
    engine = engine_for(tmp_path, story.reports)

    def first_matches(rejected):
        card, files = engine.fit(story.end, rejected)
        engine.use(Model.from_files(files, engine.features.config), card, "v1")
        recent = (report for report in story.reports[-35:] if not report.duplicate_of)
        return {r.id: engine.suggest(r.as_filed()).of("duplicates")[0] for r in recent}

    before = first_matches({})
    wrong = sorted(before, key=lambda id: before[id].probability)[-8:]
    after = first_matches({id: frozenset({("duplicates", before[id].value)}) for id in wrong})
    means = [fmean(found[id].probability for id in wrong) for found in (before, after)]
    assert means[1] < 0.9 * means[0]
