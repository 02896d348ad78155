"""Tells a section that never had the precision it needs from one that has lost it."""

from triagebot.config import Config
from triagebot.ml.card import ModelCard
from triagebot.service.records import SECTIONS_ONCE_ON
from triagebot.storage.ledger import Ledger
from triagebot.tasks.registry import enabled_tasks, sections_off


def remember(config: Config, ledger: Ledger, card: ModelCard) -> None:
    """Note the sections that this newly promoted model has on."""
    off = sections_off(card, config)
    on = {section: wanted for section, wanted in _wanted(config).items() if section not in off}
    SECTIONS_ONCE_ON.write(ledger, (SECTIONS_ONCE_ON.read(ledger) or {}) | on)


def switched_themselves_off(config: Config, ledger: Ledger, card: ModelCard) -> list[str]:
    """Not those that an administrator disabled, or asked more of."""
    off, once_on = sections_off(card, config), SECTIONS_ONCE_ON.read(ledger) or {}
    return [s for s, wanted in _wanted(config).items() if s in off and wanted <= once_on.get(s, 0)]


def _wanted(config: Config) -> dict[str, float]:
    """Return the lowest precision that each enabled task's sections ask for."""
    tasks = enabled_tasks(config)
    return {
        task.name: min((s.precision for s in task.sections(config) if s.precision), default=0)
        for task in tasks
    }
