"""An `<item>` of Jira's XML export, which is RSS."""

import html
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from adapters.exports import trackers
from adapters.exports.record import Record
from adapters.exports.source import Source
from adapters.exports.trackers import Json
from adapters.exports.xml_text import text_of

_CHOICES = {"type": "issuetype", "priority": "priority", "resolution": "resolution"}
_TIMES = {"created": "created", "updated": "updated", "resolved": "resolutiondate"}
_LISTS = {"component": "components", "version": "versions"}
_NONE = "-1"  # the id of Unresolved and of Unassigned
_BREAK = re.compile(r"<(?:br ?/?|/(?:p|div|li|tr|pre|h\d))>\n?", re.I)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def record(where: str, item: Element, source: Source) -> Record:
    key = item.find("key")
    if key is None:
        raise ValueError("key is missing: this <item> is no Jira issue")
    fields: Json = {}
    names = {}
    for child in item:
        fields.update(_fields(child, source))
        if child.tag in _LISTS:
            fields.setdefault(_LISTS[child.tag], []).append(text_of(child))
    for custom in item.iterfind("customfields/customfield"):
        names[custom.get("id", "")] = text_of(custom.find("customfieldname"))
        fields[custom.get("id", "")] = list(map(text_of, custom.iter("customfieldvalue")))
    if (category := item.find("statusCategory")) is not None and "status" in fields:
        fields["status"]["statusCategory"] = {"key": category.get("key")}
    if "votes" in (child.tag for child in item):  # a whole export, where no <security> means none
        fields.setdefault("security", None)
    issue = {"id": key.get("id"), "key": text_of(key), "fields": fields, "names": names}
    found = trackers.jira(where, issue, source, rough=("description", "links"))
    found.aliases = item.find("*[@accountid]") is None
    return found


def _fields(element: Element, source: Source) -> Json:
    tag, text = element.tag, text_of(element)
    if tag in _CHOICES:
        return {_CHOICES[tag]: None if element.get("id") == _NONE else text}
    if tag in _TIMES and text:
        return {_TIMES[tag]: source.times.iso(text, tag)}
    match tag:
        case "summary":
            return {tag: text}
        case "description":
            return {tag: html.unescape(_TAG.sub("", _BREAK.sub("\n", text)))}
        case "status" | "security":
            return {tag: {"name": text} if text else None}
        case "project":
            return {tag: {"key": element.get("key") or text}}
        case "assignee" | "reporter":
            name = element.get("accountid") or element.get("username") or text
            return {tag: None if name == _NONE else {"name": name}}
        case "labels":
            return {tag: list(map(text_of, element))}
        case "comments":
            return {"comment": {"comments": [_comment(each, source) for each in element]}}
        case "issuelinks":
            return {tag: list(_links(element))}
    return {}


def _comment(comment: Element, source: Source) -> Json:
    level = next((value for name, value in comment.items() if name.lower().endswith("level")), None)
    return {
        "author": {"name": comment.get("author")},
        "created": source.times.iso(comment.get("created", ""), "a comment's created"),
        "visibility": level and {"value": level},
    }


def _links(links: Element) -> Iterator[Json]:
    for kind in links:
        for way in ("outward", "inward"):
            for group in kind.iterfind(f"{way}links"):
                type = {"name": text_of(kind.find("name")), way: group.get("description")}
                for other in group.iter("issuekey"):
                    yield {"type": type, f"{way}Issue": {"id": other.get("id") or text_of(other)}}
