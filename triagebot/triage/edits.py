"""What an edit means for a report."""

from adapters.report import Report
from adapters.tracker import Edit
from triagebot.triage.rules import among


def describe(edit: Edit) -> str:
    if edit.field in ("assignee", "severity"):
        return f"change the {edit.field} from {edit.old or 'none'} to {edit.new or 'none'}"
    thing = "the link to" if edit.field == "link" else "the label"
    return f"add {thing} {edit.new}" if edit.new else f"remove {thing} {edit.old}"


def reverse(edit: Edit) -> Edit:
    return Edit(edit.field, old=edit.new, new=edit.old)


def holds(report: Report, edit: Edit) -> bool:
    """Tell whether the report is as the edit would leave it."""
    if edit.field in ("assignee", "severity"):
        return bool(getattr(report, edit.field) == edit.new)
    values = report.links if edit.field == "link" else report.labels
    return among(edit.new, values) if edit.new else not among(edit.old, values)
