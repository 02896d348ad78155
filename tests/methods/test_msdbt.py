import numpy as np
import torch
from msgspec.structs import replace
from scipy.special import softmax

from tests.methods.trackers import nonsense, report
from triagebot.arrays import pack, unpack
from triagebot.tasks.fixers.msdbt import MsdbtModel
from triagebot.tasks.fixers.msdbt.network import Network
from triagebot.tasks.fixers.msdbt.presets import PRESETS

SMALL = {"fixers": {"msdbt": "small"}}
ANA, BEN = PEOPLE = "ana@example.org", "ben@example.org"


def network(preset, people):
    torch.manual_seed(0)
    vectors = np.random.default_rng(0).normal(size=(50, preset.width)).astype(np.float32)
    return Network(preset, vectors, people)


def by_words(count):
    """Only the description tells who fixes a report."""
    random = np.random.default_rng(0)
    return [
        report(n, "broken", description=nonsense(random, ("ui", "db")[k], 6), fixer=PEOPLE[k])
        for n, k in enumerate(random.integers(2, size=count))
    ]


def share_right(out_of_fold, reports):
    named = [base_scores.people[base_scores.probabilities.argmax()] for base_scores in out_of_fold]
    return np.mean([name == one.assignee for name, one in zip(named, reports, strict=True)])


def test_attention_is_the_papers_formula_and_ignores_padding():
    net, preset = network(PRESETS["small"], 3).requires_grad_(False), PRESETS["small"]
    states = 3 * torch.randn(1, 7, 2 * preset.hidden)
    present = torch.tensor([[True, True, False, True, False, True, True]])
    queries, keys, values = np.split(net.project(states[present]).numpy(), 3, axis=1)
    heads = [
        softmax(q @ k.T / np.sqrt(preset.head_width), axis=1) @ v
        for q, k, v in zip(
            *(np.hsplit(m, preset.heads) for m in (queries, keys, values)), strict=True
        )
    ]
    wanted = net.merge(torch.tensor(np.hstack(heads), dtype=torch.float32)).mean(0)
    np.testing.assert_allclose(net.attend(states, present)[0], wanted, atol=1e-5)


def test_the_published_size_learns_from_one_batch():
    net = network(PRESETS["published"], 1609)
    assert (net.lstm.input_size, net.lstm.hidden_size, net.merge.in_features) == (
        256,
        300,
        12 * 128,
    )
    random, fixers = np.random.default_rng(0), np.array([7, 1600])
    sequences = np.hstack([random.integers(1, 51, (2, 300)), random.integers(1, 1610, (2, 20))])
    before = net.probabilities(sequences)
    net.learn(sequences, fixers, np.arange(2))
    after = net.probabilities(sequences)
    np.testing.assert_allclose(after.sum(axis=1), 1, atol=1e-4)
    assert (after[[0, 1], fixers] > 1.1 * before[[0, 1], fixers]).all()


def test_it_learns_from_the_words_and_answers_alike_once_stored(training_set_of):
    reports = by_words(100)
    data = training_set_of(reports, **SMALL)
    model, out_of_fold = MsdbtModel.fit(data, np.arange(80, 100))
    assert share_right(out_of_fold, reports[80:]) > 0.9

    stored = pack(model)
    assert b"uibx" not in stored
    live = data.features.example(reports[-1], reports[-1].created.timestamp())
    base_scores = unpack(stored, MsdbtModel).predict(data.features, live).probabilities
    at_filing = model.predict(data.features, data.examples[-1])
    np.testing.assert_array_equal(base_scores, at_filing.probabilities)
    assert model.people[base_scores.argmax()] == reports[-1].assignee


def test_it_learns_from_the_community(training_set_of):
    sides = np.random.default_rng(0).integers(2, size=100)
    reports = [report(n, "", component=str(k), fixer=PEOPLE[k]) for n, k in enumerate(sides)]
    _, out_of_fold = MsdbtModel.fit(training_set_of(reports, **SMALL), np.arange(80, 100))
    assert share_right(out_of_fold, reports[80:]) > 0.9


def test_an_out_of_fold_prediction_knows_no_fix_that_came_after_the_filing(training_set_of):
    reports = by_words(50)
    reports[30] = replace(reports[30], resolved=reports[45].created)
    other = [
        replace(one, assignee=BEN if one.assignee == ANA else ANA) if n in (30, 40) else one
        for n, one in enumerate(reports)
    ]
    out_of_fold = []
    for history in reports, other:
        _, (base_scores,) = MsdbtModel.fit(training_set_of(history, **SMALL), np.array([40]))
        out_of_fold.append(dict(zip(base_scores.people, base_scores.probabilities, strict=True)))
    assert out_of_fold[0] == out_of_fold[1]
