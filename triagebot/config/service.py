"""The settings of the daemon: which reports it answers, what it may change, and when."""

from datetime import timedelta

from pydantic import PositiveInt, field_validator

from adapters.settings import Section
from triagebot.config.values import Duration, Precision


def _one_word(label: str) -> str:
    if any(c.isspace() or c in "[]," for c in label):
        raise ValueError("a label is one word, without spaces, commas or brackets")
    return label


class ScheduleSettings(Section):
    poll: Duration = timedelta(seconds=60)
    wait: Duration = timedelta(minutes=10)
    retrain: str = "30 3 * * *"  # crontab, or "off"

    @field_validator("poll")
    @classmethod
    def _not_zero(cls, poll: timedelta) -> timedelta:
        if not poll:
            raise ValueError('give a pause between polls, such as "60s"')
        return poll


class AnswerSettings(Section):
    """An empty list narrows nothing."""

    products: tuple[str, ...] = ()
    components: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    live_products: tuple[str, ...] = ()  # with dry_run = false, the others stay dry
    opt_out_label: str = "no-triagebot"
    writes_per_hour: PositiveInt = 30

    @field_validator("opt_out_label")
    @classmethod
    def _usable(cls, label: str) -> str:
        if not label:
            raise ValueError("give a label, so that people can opt a report out")
        return _one_word(label)


class ActionSettings(Section):
    """Changes beyond the comment. Each is off until asked for, and has its own precision."""

    assign: bool = False
    assign_precision: Precision = 0.9
    set_severity: bool = False
    severity_precision: Precision = 0.8
    link: bool = False
    link_precision: Precision = 0.7
    label: str = ""  # added to a report that is likely a duplicate
    label_precision: Precision = 0.6

    @field_validator("label")
    @classmethod
    def _usable(cls, label: str) -> str:
        return _one_word(label)

    @property
    def edits(self) -> list[str]:
        """The kinds of `Edit` that are switched on."""
        wanted = {
            "assignee": self.assign,
            "severity": self.set_severity,
            "link": self.link,
            "label": self.label,
        }
        return [field for field, on in wanted.items() if on]


class PrivacySettings(Section):
    """What happens to reports that turn private, or that the bot loses sight of."""

    purge_hidden_after: Duration = timedelta(days=14)
    always_quote: bool = False  # also where a comment cannot be edited afterwards


class ModelSettings(Section):
    keep: PositiveInt = 5
