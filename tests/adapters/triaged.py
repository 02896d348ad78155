"""Asks the bot's rule about a report, on a site where everyone is one of the team."""

from types import SimpleNamespace

from tests.configs import make_config
from triagebot.triage.rules import Participants, why_not_new


def is_triaged(report):
    everyone = SimpleNamespace(includes=lambda name, **_: True)
    return why_not_new(report, make_config(), Participants((), {}, everyone)) is not None
