"""The settings of the daemon: which reports it answers, what it may change, and when."""

from datetime import timedelta

from pydantic import PositiveInt

from adapters.settings import Section
from triagebot.config.values import Duration, Precision


class ScheduleSettings(Section):
    poll: Duration = timedelta(seconds=60)
    wait: Duration = timedelta(minutes=10)
    retrain: str = "30 3 * * *"  # crontab, or "off"


class AnswerSettings(Section):
    """An empty list narrows nothing."""

    products: tuple[str, ...] = ()
    components: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    live_products: tuple[str, ...] = ()  # with dry_run = false, the others stay dry
    opt_out_label: str = "no-triagebot"
    writes_per_hour: PositiveInt = 30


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


class ModelSettings(Section):
    keep: PositiveInt = 5
