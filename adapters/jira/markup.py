"""Comments in wiki markup, which API v2 takes on both Cloud and Data Center."""

import re

from adapters.markup import PlainMarkup
from adapters.report import Report

_ESCAPABLE = re.compile(r"[\[\]{}!|*_\-+^~?#(]")
# No backslash disarms a heading, a smiley or an address, so they are spelt a little differently.
_BLOCK_START = re.compile(r"^(h[1-6]|bq)\.", re.IGNORECASE)
_ACTIVE_COLON = re.compile(r":(?=[)(DP])|(?<=file):(?=\S)", re.IGNORECASE)
_KEY = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)*-[0-9]+")


class WikiMarkup(PlainMarkup):
    """Escapes whatever Jira would render."""

    def text(self, words: str) -> str:
        # A backslash of the author's would cancel the escape after it.
        line = super().text(words).replace("\\", "\N{FULLWIDTH REVERSE SOLIDUS}")
        line = _ACTIVE_COLON.sub("\N{RATIO}", line).replace(";)", "; )")
        return _ESCAPABLE.sub(r"\\\g<0>", _BLOCK_START.sub(r"\1 .", line))

    def reference(self, report: Report) -> str:
        """Jira links a bare key, and shows that issue's status beside it."""
        return report.name if _KEY.fullmatch(report.name) else self.text(report.name)

    def heading(self, words: str) -> str:
        return f"*{words}*"

    def bullet(self, line: str) -> str:
        return f"* {line}"
