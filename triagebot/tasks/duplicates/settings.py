"""The `[duplicates]` table, and the task's keys under `[actions]`."""

from typing import Literal

from pydantic import PositiveInt, field_validator

from adapters.settings import Section
from triagebot.config.learning import TaskSettings
from triagebot.config.values import Precision, one_word


class DuplicateSettings(TaskSettings):
    """When older reports are listed, and which optional signals the model gets."""

    top_n: PositiveInt = 3
    likely_precision: Precision = 0.5
    similar_precision: Precision = 0.12
    signals: tuple[Literal["siamese", "doc2vec", "classic"], ...] = ()  # the parts of D_BBAS


class DuplicateActions(Section):
    """Linking and labelling a likely duplicate."""

    link: bool = False
    link_precision: Precision = 0.7
    label: str = ""
    label_precision: Precision = 0.6

    @field_validator("label")
    @classmethod
    def _usable(cls, label: str) -> str:
        return one_word(label)


TEMPLATE = """\
# enabled = true
# top_n = 3
# likely_precision = 0.5
# similar_precision = 0.12
"""
ACTIONS_TEMPLATE = """\
# link = false
# link_precision = 0.7
# The label that a likely duplicate gets.
# label = ""
# label_precision = 0.6
"""
