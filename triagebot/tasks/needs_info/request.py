"""Words a request to the reporter. It holds none of the report's own words."""

from collections.abc import Sequence

from adapters.report import Report
from triagebot.config.vocabulary import Vocabulary
from triagebot.formats import listed
from triagebot.tasks.needs_info.gaps import Gap, examine

_WANTED = {
    Gap.STEPS: "the steps that lead to the problem",
    Gap.EXPECTED: "what you expected to happen",
    Gap.VERSION: "the version that you use",
    Gap.LOG: "a log or stack trace of the crash",
}
_GENERAL = "Could you tell us a little more, with an example if you have one?"


def draft_request(report: Report, vocabulary: Vocabulary) -> str:
    """Draft a short request in plain text, for a triager to edit.

    It asks a general question if nothing in particular is missing. To have the reporter's
    follow-ups read too, pass `report.with_text(follow_ups)`.
    """
    return request_for(examine(report, vocabulary).gaps)


def request_for(gaps: Sequence[Gap]) -> str:
    question = f"Could you add {listed([_WANTED[gap] for gap in gaps])}?" if gaps else _GENERAL
    return f"Thank you for the report. {question} That will help us to look into it."
