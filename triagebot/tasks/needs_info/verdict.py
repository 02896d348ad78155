"""Turns what a report lacks into a prediction's value and reasons."""

from functools import partial

from msgspec.structs import replace

from triagebot.features.context import record_of
from triagebot.features.events import EventType
from triagebot.features.store import Example, FeatureStore
from triagebot.features.timeline import Scope
from triagebot.formats import listed
from triagebot.storage.predictions import Reason
from triagebot.tasks.interface import Query
from triagebot.tasks.needs_info.gaps import Findings, Value, examine
from triagebot.tasks.needs_info.inputs import record
from triagebot.tasks.needs_info.request import request_for

_LATEST = 100  # reports of the component


def verdict(
    features: FeatureStore, example: Example, query: Query
) -> tuple[Value, tuple[Reason, ...]]:
    """Return the value and the reasons. A reason that names a gap has the request as `public`."""
    found = _findings(features, example, query)
    needed, total = record(features, example, Scope.COMPONENT, _LATEST)
    usual = Reason(
        f"people asked for more or gave up on {needed} of the last {total} reports in its component"
        if total
        else "it is the first report in its component",
        uncounted="judged from its wording, reporter and component together",
    )
    faults = ["says next to nothing"] * found.is_empty
    faults += [f"lacks {listed(found.gaps)}"] * bool(found.gaps)
    if not faults:
        return Value.NO_GAP, (usual,)
    lack = Reason(f"it {', and '.join(faults)}", public=request_for(found.gaps))
    return Value.EMPTY if found.is_empty else Value.INCOMPLETE, (lack, usual)


def _findings(features: FeatureStore, example: Example, query: Query) -> Findings:
    report, description = query.report, example.report.description
    followed_up = any(comment.author == report.reporter for comment in report.comments)
    if followed_up and description == report.description:  # and what they added was not given
        return Findings()
    if len(record_of(features, example, example.scopes[Scope.REPORTER], EventType.FIXED)):
        return Findings()  # a developer knows what the team needs
    report = replace(report, description=description)
    without_boilerplate = partial(features.index.without_boilerplate, example.text)
    return examine(report, features.config.vocabulary, without_boilerplate)
