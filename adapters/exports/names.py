"""What headers and keys are called, by Bugzilla and by people."""

from functools import lru_cache
from unicodedata import normalize

from adapters.report import Report

FIELDS = frozenset(Report.__struct_fields__)

_SPELLINGS = {
    "key": "issuekey",
    "id": "issueid bugid bug bugnumber reportid ticketid ticket",
    "created": "opendate opened creationts creationtime creationdate createdat createdon "
    "createdtime createddate datecreated reported filed",
    "summary": "shortdesc shortshortdesc title subject",
    "description": "body details",
    "product": "project",
    "component": "components",
    "type": "bugtype issuetype",
    "reporter": "creator reportedby",
    "filed_by": "filedby",
    "severity": "bugseverity sev",
    "priority": "pri",
    "platform": "repplatform hardware",
    "os": "opsys",
    "status": "bugstatus",
    "resolved": "cflastresolved lastresolved cflastclosed closed resolvedat resolveddate "
    "resolvedtime",
    "assignee": "assignedto",
    "duplicate_of": "duplicateof dupeof dupid duplicatedissue",
    "labels": "keywords label tags",
    "links": "dependson blocked blocks",
    "restricted": "private confidential",
    "updated": "changeddate changed deltats lastchangetime modified updatedat",
    "whiteboard": "statuswhiteboard",
    "groups": "group buggroup securitylevel",
}
TABLE_FIELDS = FIELDS | _SPELLINGS.keys()
_MEANINGS = {name: name for name in TABLE_FIELDS} | {
    spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()
}


@lru_cache(maxsize=1024)
def plain(header: str) -> str:
    """Without letter case, spaces and punctuation."""
    return "".join(filter(str.isalnum, normalize("NFKC", header[:100]).casefold()))


def meaning(header: str) -> str | None:
    return _MEANINGS.get(plain(header))
