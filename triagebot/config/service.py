"""The settings of the daemon: which reports it answers, and when."""

from datetime import timedelta

from pydantic import PositiveInt, field_validator

from adapters.settings import Section
from triagebot.config.values import Duration, one_word, web_address


class ScheduleSettings(Section):
    """When the daemon polls, answers and retrains."""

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
    """Which reports are answered, and how often. An empty list narrows nothing."""

    comments: bool = True  # else the bot stays dry, and only people write, from its page
    products: tuple[str, ...] = ()
    components: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    live_products: tuple[str, ...] = ()  # with dry_run = false, the others stay dry
    opt_out_label: str = "no-triagebot"
    writes_per_hour: PositiveInt = 30
    robots: bool = False  # also comment on reports that a robot filed
    about_url: str = ""  # the site's own page about the bot, for the comment's last line

    @field_validator("about_url")
    @classmethod
    def _web_address(cls, url: str) -> str:
        return web_address(url)

    @field_validator("opt_out_label")
    @classmethod
    def _usable(cls, label: str) -> str:
        if not label:
            raise ValueError("give a label, so that people can opt a report out")
        return one_word(label)


class PrivacySettings(Section):
    """What happens to reports that turn private, or that the bot loses sight of."""

    purge_hidden_after: Duration = timedelta(days=14)
    always_quote: bool = False  # also where a comment cannot be edited afterwards


class ModelSettings(Section):
    """How many model versions are kept."""

    keep: PositiveInt = 5
