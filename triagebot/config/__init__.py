"""The typed form of `bot.toml`."""

from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import AwareDatetime, PrivateAttr, SerializeAsAny

from adapters.registry import DEFAULT_SETTINGS
from adapters.settings import Section, TrackerSettings
from triagebot.config.learning import EncoderSettings, PeopleSettings
from triagebot.config.service import (
    AnswerSettings,
    ModelSettings,
    PrivacySettings,
    ScheduleSettings,
)
from triagebot.config.vocabulary import Vocabulary
from triagebot.config.web import WebSettings

S = TypeVar("S", bound=Section)


class Config(Section):
    """The bot's own settings as fields, and the tasks' settings behind `get`."""

    state_dir: Path = Path("state")
    dry_run: bool = True
    answer_from: AwareDatetime | None = None
    tracker: SerializeAsAny[TrackerSettings] = DEFAULT_SETTINGS
    schedule: ScheduleSettings = ScheduleSettings()
    answer: AnswerSettings = AnswerSettings()
    privacy: PrivacySettings = PrivacySettings()
    web: WebSettings = WebSettings()
    encoder: EncoderSettings = EncoderSettings()
    models: ModelSettings = ModelSettings()
    vocabulary: Vocabulary = Vocabulary()
    _of_tasks: dict[type, Section] = PrivateAttr({})  # under each of its classes

    @property
    def models_dir(self) -> Path:
        return self.state_dir / "models"

    @property
    def bot_is_dry(self) -> bool:
        """Whether the bot keeps its comments and edits to itself, whatever people may write."""
        return self.dry_run or not self.answer.comments

    @property
    def people(self) -> PeopleSettings:
        return self.get(PeopleSettings)

    def get(self, kind: type[S]) -> S:
        """Return a task's settings of this class, or their defaults."""
        # Reading a private attribute the usual way took a tenth of the queue's time.
        private: Any = self.__pydantic_private__
        found: S = private["_of_tasks"].get(kind) or _defaults(kind)
        return found

    def with_settings(self, *sections: Section) -> "Config":
        """Return a copy in which `get` finds these."""
        copy = self.model_copy()
        given = {kind: one for one in reversed(sections) for kind in type(one).__mro__}
        copy._of_tasks = self._of_tasks | given
        return copy


@cache
def _defaults(kind: type[Section]) -> Any:
    return kind()
