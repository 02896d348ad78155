import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from msgspec.structs import replace
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score

from tests.methods.trackers import nonsense, report, token_vectors
from triagebot.arrays import pack, unpack
from triagebot.errors import UserError
from triagebot.tasks.duplicates.d_bbas import SIGNAL_FEATURES, Signals
from triagebot.tasks.duplicates.d_bbas.doc2vec import Doc2Vec
from triagebot.tasks.duplicates.d_bbas.network import Tower
from triagebot.tasks.duplicates.d_bbas.siamese import Siamese

TOPICS = "ui", "db", "net", "io"


def signals(*parts):
    return {"duplicates": {"signals": parts}}


def test_the_tower_is_word_attention_then_a_highway():
    torch.manual_seed(0)
    tower = Tower(16).eval().requires_grad_(False)
    tower.context.weight *= 30  # so that attention is far from a plain mean
    tokens = torch.cat([torch.randn(3, 16), torch.zeros(2, 16)])
    w = {name: weight.numpy() for name, weight in tower.state_dict().items()}

    def layer(name, x):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    states = tower.lstm(tokens)[0][:3].numpy()
    sentence = softmax(np.tanh(layer("attention", states)) @ w["context.weight"][0]) @ states
    gate = expit(layer("gate", sentence))
    wanted = gate * np.maximum(layer("transform", sentence), 0) + (1 - gate) * sentence
    found = tower.vector(tokens.numpy())
    np.testing.assert_allclose(found, wanted / np.linalg.norm(wanted), atol=1e-5)


def test_the_siamese_network_learns_synonyms_from_the_labels():
    random = np.random.default_rng(0)
    ours, theirs = random.integers(3, size=(2, 260))
    pairs = [
        (f"{nonsense(random, 'x', 1)} crash{a}", f"abort{b}")
        for a, b in zip(ours, theirs, strict=True)
    ]
    same = ours == theirs

    def auc(epochs):
        siamese = Siamese.fit(token_vectors, pairs[:200], same[:200], epochs=epochs)
        vector = unpack(pack(siamese), Siamese).vector
        cosines = [vector(token_vectors(a)) @ vector(token_vectors(b)) for a, b in pairs[200:]]
        return roc_auc_score(same[200:], cosines)

    assert auc(0) < 0.75
    assert auc(6) > 0.95


@pytest.fixture(scope="module")
def topical():
    random = np.random.default_rng(0)
    # The topic's one word is too rare for its neighbours to tell: the paragraph's vector must.
    texts = [
        "".join(f"{nonsense(random, 'any', 4)} {TOPICS[n % 4]} " for _ in range(10))
        for n in range(200)
    ]
    reports = [report(n, "broken", description=text) for n, text in enumerate(texts)]
    return reports, Doc2Vec.fit(reports[:180])


def test_doc2vec_puts_unseen_descriptions_with_their_topic(topical):
    reports, doc2vec = topical
    vectors = np.array([doc2vec.vector(one) for one in reports[180:]])
    same = np.equal.outer(np.arange(20) % 4, np.arange(20) % 4)
    assert roc_auc_score(same.ravel(), (vectors @ vectors.T).ravel()) > 0.95
    assert not doc2vec.vector(report(0, "nothing known")).any()


def test_doc2vec_gives_the_same_vector_in_another_process(topical):
    reports, doc2vec = topical
    script = """
import sys
from triagebot.arrays import pack
from triagebot.arrays import unpack
from triagebot.tasks.duplicates.d_bbas.doc2vec import Doc2Vec
from triagebot.tasks.duplicates.d_bbas.doc2vec import Report
doc2vec, report = unpack(sys.stdin.buffer.read(), tuple[Doc2Vec, Report])
sys.stdout.buffer.write(doc2vec.vector(report).tobytes())
"""
    stored, salted = pack((doc2vec, reports[-1])), os.environ | {"PYTHONHASHSEED": "12345"}
    output = subprocess.check_output([sys.executable, "-c", script], input=stored, env=salted)
    doc2vec.vector(reports[0])
    assert output == doc2vec.vector(reports[-1]).tobytes()
    assert b"anybx" not in pack(doc2vec)


def test_the_classic_features_of_a_pair_worked_out_by_hand(training_set_of):
    reports = [
        report(0, "printer jams paper", description="Linux 12 34", version="1"),
        report(1, "paper"),
        report(2, "printer jamming", description="Linux 12", version="2"),
    ]
    data = training_set_of(reports, **signals("classic"))
    found = Signals.fit(data, 0).columns(data.features, data.examples[2], np.array([0, 1]))
    rare, common = np.log(4 / 2), np.log(4 / 3)  # held by one older report, and by both
    wanted = {
        "word_overlap": 2 * 3 / (4 + 6),
        "word_pair_overlap": 2 * 1 / (3 + 5),
        "word_triple_overlap": 0,
        "stem_overlap": 2 * 4 / (4 + 6),
        "stem_pair_overlap": 2 * 2 / (3 + 5),
        "summary_stem_overlap": 2 * 2 / (2 + 3),
        "summary_letters_overlap": 2 * 9 / (13 + 16),
        "weighted_overlap": 2 * 4 * rare / (9 * rare + common),
        "weighted_cosine": 4 * rare**2 / np.sqrt(4 * rare**2 * (5 * rare**2 + common**2)),
        "length_difference": 2 / 6,
        "information_difference": (rare + common) / (5 * rare + common),
        "name_overlap": 1,
        "number_overlap": 2 * 1 / (1 + 2),
        "numbers": np.log(1 + 3),
        "numbers_contained": 1,
        "same_component": 1,
        "same_version": 0,
        "reports_between": np.log(1 + 1),
    }
    assert len(found) == 25
    assert found.keys() == set(SIGNAL_FEATURES["classic"])
    assert {name: float(found[f"classic_{name}"][0]) for name in wanted} == pytest.approx(wanted)
    assert found["classic_stem_overlap"][1] == 0


def test_training_and_answering_see_the_same_and_an_edit_is_noticed(training_set_of, topical):
    reports = topical[0][:40]
    data = training_set_of(reports, **signals("classic", "doc2vec"))
    features, rows, learnt = data.features, np.arange(4), Signals.fit(data, 30)

    def live(signals, one):
        return signals.columns(features, features.example(one, one.created.timestamp()), rows)

    in_training = learnt.columns(features, data.examples[-1], rows)
    np.testing.assert_equal(live(unpack(pack(learnt), Signals), reports[-1]), in_training)
    edited = live(learnt, replace(reports[-1], description=reports[0].description))
    assert edited["doc2vec"][0] == pytest.approx(1)
    assert edited["classic_word_triple_overlap"][0] == 1


def test_with_no_part_there_are_no_features(training_set_of):
    data = training_set_of([report(0, "one"), report(1, "two")])
    assert Signals.fit(data, 1).columns(data.features, data.examples[1], np.array([0])) == {}


def test_the_siamese_signal_says_that_it_needs_the_encoder(training_set_of):
    with pytest.raises(UserError, match=r"set encoder\.enabled = true"):
        Signals.fit(training_set_of([report(0, "one")], **signals("siamese")), 1)
