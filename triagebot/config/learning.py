"""The settings that the models share, and the base of each task's own."""

from datetime import timedelta

from adapters.settings import Section
from triagebot.config.values import Duration


class EncoderSettings(Section):
    """The sentence encoder, which turns a report into an embedding."""

    enabled: bool = True
    model: str = "Xenova/all-MiniLM-L6-v2"  # a name on Hugging Face, or a folder
    file: str = "onnx/model_quantized.onnx"


class TaskSettings(Section):
    """A task's table in the config."""

    enabled: bool = True


class PeopleSettings(Section):
    """Who is who, and who may be named. The task that names people has these in its table."""

    inactive_after: Duration = timedelta(weeks=26)
    exclude: tuple[str, ...] = ()
    same_person: dict[str, tuple[str, ...]] = {}  # the account to name -> its owner's others

    def main_accounts(self) -> dict[str, str]:
        return {other: main for main, others in self.same_person.items() for other in others}
