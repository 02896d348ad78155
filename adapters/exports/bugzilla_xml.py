"""A `<bug>` of `show_bug.cgi?ctype=xml`."""

from xml.etree.ElementTree import Element

from adapters.bugzilla.fields import COLUMNS
from adapters.exports import trackers
from adapters.exports.record import Record
from adapters.exports.source import Source
from adapters.exports.xml_text import text_of

_REST_NAMES = {**COLUMNS, "bug_id": "id", "reporter": "creator", "dup_id": "dupe_of"}
_LISTS = {"group": "groups", "dependson": "depends_on", "blocked": "blocks", "see_also": "see_also"}
_TIMES = {
    "creation_ts": "creation_time",
    "delta_ts": "last_change_time",
    "cf_last_resolved": "cf_last_resolved",
    "cf_last_closed": "cf_last_closed",
}


def record(where: str, element: Element, source: Source) -> Record:
    if error := element.get("error"):
        forbidden = {"id": text_of(element.find("bug_id")), "restricted": True}
        return Record(where, forbidden if error == "NotPermitted" else {})
    bug: trackers.Json = {}
    for child in element:
        value = text_of(child)
        if child.tag in _LISTS:
            bug.setdefault(_LISTS[child.tag], []).append(value)
        elif child.tag in _TIMES:
            if value:
                bug[_TIMES[child.tag]] = source.times.iso(value, child.tag)
        elif child.tag == "keywords":
            bug["keywords"] = value.replace(",", " ").split()
        elif child.tag not in ("comments", "history"):
            bug.setdefault(_REST_NAMES.get(child.tag, child.tag), value)
    if "reporter_accessible" in bug:  # a whole export, where no <group> means none
        bug.setdefault("groups", [])
        bug.setdefault("resolution", "")
    if comments := element.findall("long_desc"):
        bug["comments"] = [_comment(n, comment, bug, source) for n, comment in enumerate(comments)]
    return trackers.bugzilla(where, bug, source)


def _comment(place: int, comment: Element, bug: trackers.Json, source: Source) -> trackers.Json:
    time = source.times.iso(text_of(comment.find("bug_when")), "bug_when")
    count = text_of(comment.find("comment_count"))
    if not count.isdecimal():
        # Bugzilla 3 does not count. A first comment from another minute follows a hidden one.
        late = time[:16] != bug.get("creation_time", time)[:16]
        count = str(place + late)
    return {
        "count": int(count),
        "creator": text_of(comment.find("who")) or None,
        "time": time,
        "text": text_of(comment.find("thetext")),
        "is_private": comment.get("isprivate", "0") != "0",
    }
