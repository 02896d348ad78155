"""The settings of the three questions: when the bot speaks, and how each model learns."""

from datetime import timedelta
from pathlib import Path
from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from adapters.settings import Section
from triagebot.config.values import Duration, Precision

Band = Literal["severe", "normal", "minor"]


class EncoderSettings(Section):
    enabled: bool = True
    model: str = "Xenova/all-MiniLM-L6-v2"  # a name on Hugging Face, or a folder
    file: str = "onnx/model_quantized.onnx"


class DuplicateSettings(Section):
    enabled: bool = True
    top_n: PositiveInt = 3
    likely_precision: Precision = 0.5
    similar_precision: Precision = 0.12
    signals: tuple[Literal["siamese", "doc2vec", "classic"], ...] = ()  # the parts of D_BBAS


class SeveritySettings(Section):
    enabled: bool = True
    precision: Precision = 0.5
    suggest_lower: bool = False
    costs: dict[Band, dict[Band, PositiveFloat]] = {}  # true band -> the band it is taken for
    self_training: bool = False
    donor: Path | None = None  # another tracker's state folder, to borrow examples from


class FixerSettings(Section):
    enabled: bool = True
    top_n: PositiveInt = 3
    precision: Precision = 0.8
    inactive_after: Duration = timedelta(weeks=26)
    exclude: tuple[str, ...] = ()
    same_person: dict[str, tuple[str, ...]] = {}  # the account to name -> its owner's others
    graph: Literal["nearest", "threshold", "off"] = "nearest"
    alpha: Precision = 0.95  # the threshold graph joins reports that are at least this alike
    weighted: bool = True  # its edges weigh that likeness; otherwise they are 0 or 1
    msdbt: Literal["off", "small", "published"] = "off"

    def main_accounts(self) -> dict[str, str]:
        return {other: main for main, others in self.same_person.items() for other in others}
