"""Comments are plain text in every dialect, in which Bugzilla still makes links."""

import re

from adapters.markup import PlainMarkup
from adapters.report import Report

_NUMBERED = re.compile(r"(bugs?|comments?|attachment) ?#? ?(?=[0-9])", re.IGNORECASE)
# These are linked even without the two slashes.
_SCHEME = re.compile(
    r"(afs|cid|ftp|gopher|https?|ircs?|mid|news|nntp|prospero|telnet|view-source|wais):(?=\S)",
    re.IGNORECASE,
)
_PLACEHOLDERS = re.compile("[\ufdd2\ufdd3]")  # Bugzilla swaps these for the links it has made


class BugzillaMarkup(PlainMarkup):
    """Breaks up whatever Bugzilla would turn into a link."""

    def text(self, words: str) -> str:
        words = _SCHEME.sub(r"\1: ", super().text(_PLACEHOLDERS.sub(" ", words)))
        return _NUMBERED.sub("\\1 \N{NUMERO SIGN}", words)

    def reference(self, report: Report) -> str:
        return f"bug {self.text(report.id)}"
