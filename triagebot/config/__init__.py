"""The typed form of `bot.toml`."""

from pathlib import Path

from pydantic import AwareDatetime

from adapters.settings import Section, TrackerSettings
from triagebot.config.questions import (
    DuplicateSettings,
    EncoderSettings,
    FixerSettings,
    SeveritySettings,
)
from triagebot.config.service import (
    ActionSettings,
    AnswerSettings,
    ModelSettings,
    PrivacySettings,
    ScheduleSettings,
)
from triagebot.config.vocabulary import Vocabulary


class Config(Section):
    state_dir: Path = Path("state")
    dry_run: bool = True
    answer_from: AwareDatetime | None = None
    tracker: TrackerSettings = TrackerSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    answer: AnswerSettings = AnswerSettings()
    actions: ActionSettings = ActionSettings()
    privacy: PrivacySettings = PrivacySettings()
    duplicates: DuplicateSettings = DuplicateSettings()
    severity: SeveritySettings = SeveritySettings()
    fixers: FixerSettings = FixerSettings()
    encoder: EncoderSettings = EncoderSettings()
    models: ModelSettings = ModelSettings()
    vocabulary: Vocabulary = Vocabulary()

    @property
    def models_dir(self) -> Path:
        return self.state_dir / "models"
