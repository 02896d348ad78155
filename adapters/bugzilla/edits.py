"""Makes an `Edit`, and checks that it took."""

import re
from typing import Any

from adapters.bugzilla import site
from adapters.bugzilla.api import Api
from adapters.bugzilla.bugs import Bugs
from adapters.bugzilla.fields import Json, report_fields, see_also, whiteboard_tags
from adapters.tracker import Edit, Refused


def apply(api: Api, bugs: Bugs, id: str, edit: Edit) -> None:
    """Bugzilla passes over a field that it does not know, and reports success."""
    bug = bugs.get(id)
    if bug is None:
        raise Refused(f"bug {id} is restricted or gone")
    update = _update_for(api, bug, edit, bugs.severity_field)
    if not update or api.update(id, update).issuperset(update):
        return
    # The reply may use another name for the field, or someone else was first.
    bug = bugs.get(id)
    if bug and edit.field == "assignee" and not edit.new:
        return  # it has the default, whatever that is
    if bug is None or _update_for(api, bug, edit, bugs.severity_field):
        raise Refused(f"Bugzilla did not {edit} on bug {id}: check that the field is enabled")


def _update_for(api: Api, bug: Json, edit: Edit, severity_field: str) -> dict[str, Any]:
    """Return the body of the update. An empty one means that there is nothing to do."""
    if edit.operation == "set" and edit.new:
        present = report_fields(bug, severity_field=severity_field).get(edit.field) or ""
        if present.casefold() == edit.new.casefold():
            return {}
    match edit.field:
        case "assignee":
            return {"assigned_to": edit.new} if edit.new else {"reset_assigned_to": True}
        case "severity":
            if severity_field not in bug:  # the server would ignore it, and report success
                raise Refused(f"no field {severity_field!r}: correct tracker.severity_field")
            level = edit.new or "---"
            return {} if bug[severity_field] == level else {severity_field: level}
        case "component":
            return {"component": edit.new}
        case "link":
            if "see_also" not in bug:
                raise Refused(site.NO_SEE_ALSO)
            return _link(see_also(bug, api.urlbase), edit)
        case "label":
            return _add_label(api, bug, edit.new) if edit.new else _drop_label(bug, edit.old or "")
    raise Refused(f"Bugzilla's adapter cannot change the field {edit.field!r}")


def _link(links: dict[str, str], edit: Edit) -> dict[str, Any]:
    if edit.new:
        return {} if edit.new in links else {"see_also": {"add": [edit.new]}}
    return {"see_also": {"remove": [links[edit.old]]}} if edit.old in links else {}


def _add_label(api: Api, bug: Json, label: str) -> dict[str, Any]:
    """A keyword, if the site has defined one of that name; else a tag on the whiteboard."""
    if label.casefold() in map(str.casefold, bug.get("keywords", ())):
        return {}
    if label.casefold() in site.keywords(api):
        return {"keywords": {"add": [label]}}
    tag, whiteboard = label.strip("[]"), bug.get("whiteboard", "")
    # The whiteboard is replaced whole, so what others have put there is sent along.
    return (
        {}
        if tag in whiteboard_tags(whiteboard)
        else {"whiteboard": f"{whiteboard} [{tag}]".strip()}
    )


def _drop_label(bug: Json, label: str) -> dict[str, Any]:
    if label.casefold() in map(str.casefold, bug.get("keywords", ())):
        return {"keywords": {"remove": [label]}}
    tag = re.escape(label.strip("[]"))
    whiteboard, found = re.subn(rf" ?\[{tag}\]", "", bug.get("whiteboard", ""))
    return {"whiteboard": whiteboard.strip()} if found else {}
