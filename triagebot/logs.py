"""Logs go to stderr: JSON under systemd, and a readable line anywhere else."""

import logging
import os
import sys
from types import TracebackType

import structlog
from structlog.typing import EventDict, Processor

from adapters.settings import KEY_VARIABLE
from triagebot.terminal import printable

DEBUG_VARIABLE = "TRIAGEBOT_DEBUG"
# The HTTP libraries log URLs and headers, and with them the key. Only these loggers are heard.
_OWN = ("triagebot", "adapters", "model_store")
_TRUSTED = {"apscheduler": logging.ERROR, "py.warnings": logging.WARNING}
_SILENCE = logging.NullHandler()

_secrets: set[str] = set()


def hide(secret: str | None) -> None:
    """Keep this out of every log line, even where an unexpected exception quotes it."""
    if secret := (secret or "").strip():
        _secrets.add(secret)


def configure_logging() -> None:
    hide(os.environ.get(KEY_VARIABLE))
    level = logging.DEBUG if os.environ.get(DEBUG_VARIABLE) else logging.INFO
    # A desktop's terminals inherit the variable from the systemd session that started them.
    journal = "JOURNAL_STREAM" in os.environ and not sys.stderr.isatty()
    structlog.configure(
        processors=[structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("triagebot"),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )
    handler = _Stderr()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processors=_as_json() if journal else _as_text())
    )
    # With no handler at all, logging would print the other libraries' warnings by itself.
    logging.getLogger().addHandler(_SILENCE)
    for name, threshold in (dict.fromkeys(_OWN, level) | _TRUSTED).items():
        logger = logging.getLogger(name)
        logger.handlers = [handler]
        logger.setLevel(threshold)
    logging.captureWarnings(True)
    sys.excepthook = _log_crash


class _Stderr(logging.Handler):
    """Looks stderr up each time, since a progress bar swaps it to keep its own line whole."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            print(self.format(record), file=sys.stderr, flush=True)
        except OSError:  # a full disk or a closed pipe must not stop the work being logged
            self.handleError(record)


def _common() -> list[Processor]:
    return [
        structlog.stdlib.ProcessorFormatter.remove_processors_meta,
        structlog.processors.add_log_level,
        structlog.processors.format_exc_info,  # the plain traceback, which shows no variables
        _make_safe,
    ]


def _as_json() -> list[Processor]:
    stamp = structlog.processors.TimeStamper("iso")
    return [*_common(), stamp, structlog.processors.JSONRenderer()]


def _as_text() -> list[Processor]:
    colors = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
    renderer = structlog.dev.ConsoleRenderer(
        colors=colors, sort_keys=False, exception_formatter=structlog.dev.plain_traceback
    )
    return [*_common(), structlog.processors.TimeStamper("%H:%M:%S", utc=False), renderer]


def _make_safe(_logger: object, _method: str, event: EventDict) -> EventDict:
    return {name: _safe(value, one_line=name != "exception") for name, value in event.items()}


def _safe(value: object, *, one_line: bool = True) -> object:
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, list | tuple):
        return [_safe(item) for item in value]
    text = str(value)
    for secret in _secrets:
        text = text.replace(secret, "[hidden]")
    return printable(text.replace("\n", " ") if one_line else text)


def _log_crash(
    kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    structlog.get_logger().critical("crashed", exc_info=(kind, error, traceback))
