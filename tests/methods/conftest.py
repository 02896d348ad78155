import numpy as np
import pytest

from tests.methods.trackers import WITHOUT_ENCODER, features_of
from triagebot.ml.training_set import TrainingSet


@pytest.fixture
def training_set_of(tmp_path_factory):
    """Makes the training set of some reports, under these sections of the config."""
    histories = []

    def make(reports, **sections):
        features = features_of(
            reports, tmp_path_factory.mktemp("state"), WITHOUT_ENCODER | sections
        )
        histories.append(features.history)
        return TrainingSet(features, np.inf)

    yield make
    for history in histories:
        history.close()
