from contextlib import closing
from functools import partial
from itertools import product

import numpy as np
import pytest
from scipy import sparse

from tests.methods.trackers import report
from triagebot.config.vocabulary import Vocabulary
from triagebot.errors import UserError
from triagebot.features.text.terms import count_terms
from triagebot.ml.sparse_features import SparseVectorizer
from triagebot.storage.history import History
from triagebot.tasks.severity.elm import Elm, Inputs
from triagebot.tasks.severity.few_labels.transfer import Donor, Rbm, Stack, donor_reports
from triagebot.tasks.severity.scale import MINOR, NORMAL, SEVERE, Scale

SCALE = Scale(("S1", "S2", "S3", "S4"), (SEVERE, SEVERE, NORMAL, MINOR))
JIRA = {"crash": "Blocker", "slow": "Major", "lag": "Major", "typo": "Trivial", "wish": "Someday"}


def test_contrastive_divergence_puts_the_probability_on_the_data():
    patterns = np.float32([[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]])
    rbm = Rbm.fit(np.tile(patterns, (100, 1)), 8, epochs=100)
    states = np.float32(list(product([0, 1], repeat=6)))
    # Exactly, from the free energy of all 64 states. Without its weights it would be 2 in 64.
    hidden = np.logaddexp(0, states @ rbm.weights + rbm.hidden_bias).sum(axis=1)
    weight = np.exp(states @ rbm.visible_bias + hidden)
    assert weight[[0b111000, 0b000111]].sum() / weight.sum() > 0.8


def test_the_stack_keeps_planted_topics_apart():
    random, topics = np.random.default_rng(0), np.arange(400) % 4
    held = (random.random((400, 40)) < 0.6) & (np.arange(40) // 10 == topics[:, None])
    words = sparse.csr_array(held.astype(np.float32))
    code = Stack.fit(words).code(words)
    centres = np.array([code[topics == topic].mean(axis=0) for topic in range(4)])
    assert (np.linalg.norm(code[:, None] - centres, axis=2).argmin(axis=1) == topics).mean() > 0.95
    assert (code**2).sum(axis=1).mean() == pytest.approx(1, abs=0.01)


def borrowed(donors):
    """The donor, and the inputs of 40 own reports that say one word each."""
    own = [report(n, [*JIRA][n % 4]) for n in range(40)]
    documents = [count_terms(one.summary, "") for one in own]
    vectorizer = SparseVectorizer.fit(own, documents)
    inputs = Inputs(np.zeros((40, 2), np.float32), vectorizer.transform(own, documents))
    donor = Donor.of(donors, Vocabulary(), SCALE, vectorizer, inputs.words)
    return donor, donor.stack.widened(inputs)


def jira_reports(copies):
    return [report(n, word, severity=JIRA[word]) for n, word in enumerate([*JIRA] * copies)]


def test_a_donors_levels_are_mapped_by_band():
    donor, _ = borrowed(jira_reports(1))
    assert donor.targets.tolist() == [[0.5, 0.5, 0, 0], [0, 0, 1, 0], [0, 0, 1, 0], [0, 0, 0, 1]]


def test_a_donor_teaches_what_the_own_labels_do_not():
    donor, inputs = borrowed(jira_reports(2))
    rated = np.flatnonzero(np.arange(40) % 4 < 3)  # no typo, and so nothing minor
    labelled = inputs[rated], np.eye(4)[[0, 2, 2] * 10], np.ones(30)
    fit = partial(Elm.fit, units=20, ridge=0.1)
    assert fit(*labelled).outputs(inputs[3:4])[0, 3] == 0
    assert donor.taught(fit, *labelled).outputs(inputs[:4]).argmax(axis=1).tolist() == [0, 2, 2, 3]


def test_a_donor_without_rated_reports_changes_nothing():
    donor, inputs = borrowed([report(0, "crash")])
    labelled, fit = (
        (inputs, np.eye(4)[[0, 1, 2, 3] * 10], np.ones(40)),
        partial(Elm.fit, units=5, ridge=1),
    )
    np.testing.assert_array_equal(
        donor.taught(fit, *labelled).outputs(inputs), fit(*labelled).outputs(inputs)
    )


def test_the_donor_is_read_as_it_stood(tmp_path):
    reports = jira_reports(1)
    with closing(History(tmp_path)) as history:
        history.store(reports)
    assert donor_reports(tmp_path, reports[2].created.timestamp()) == reports[:3]


def test_a_folder_without_a_history_is_refused_and_left_alone(tmp_path):
    with pytest.raises(UserError, match=r"severity\.donor: .* holds no history"):
        donor_reports(tmp_path, 0)
    assert not list(tmp_path.iterdir())


def test_a_history_that_cannot_be_written_is_blamed_on_the_setting(tmp_path):
    History(tmp_path).close()
    (tmp_path / "history.sqlite-wal").mkdir()  # unlike a file mode, this stops root too
    with pytest.raises(UserError, match=r"^severity\.donor: .* for reading and writing"):
        donor_reports(tmp_path, 0)


def test_a_damaged_history_is_blamed_on_the_setting(tmp_path):
    (tmp_path / "history.sqlite").write_text("not a database" * 100)
    with pytest.raises(UserError, match=r"^severity\.donor: .* is damaged"):
        donor_reports(tmp_path, 0)
