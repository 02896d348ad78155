"""The local tracker as a `Site`: its people edit the file."""

from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from adapters.local.settings import LocalSettings
from adapters.local.tracker import bot_file, read_entries
from tests.fakes.site import KEY, triager_key


class LocalSite:
    key = KEY  # the local tracker has no use for it
    bot = "triagebot"
    people = tuple(f"{name}@example.org" for name in ("rita", "ann", "bob", "cem", "dana", "eve"))
    products = ("Widget", "Gadget")
    severities = ("critical", "normal", "minor")
    requests = 0
    addresses = ()

    def __init__(self, folder):
        self.path = folder / "tracker.jsonl"
        self._reports = {}
        self._now = datetime(2026, 3, 2, 9, tzinfo=UTC)

    @property
    def writes(self):
        return len(read_entries(bot_file(self.path)))

    def settings(self):
        return LocalSettings(kind="local", path=self.path, products=self.products[:1])

    def now(self):
        return self._now

    def advance(self, time):
        self._now += time

    def file(self, summary, description="", *, by=None, product=None, restricted=False):
        id = str(len(self._reports) + 1)
        self._reports[id] = {
            "id": id,
            "created": self._now,
            "summary": summary,
            "description": description,
            "product": product or self.products[0],
            "component": "Core",
            "reporter": by or self.people[0],
            "severity": self.severities[1],
            "status": "NEW",
            "restricted": restricted,
            "labels": [],
            "links": [],
            "comments": [],
            "history": [],
        }
        self._save()
        return id

    def comment(self, id, text, *, by, private=False):
        if not private:
            self._reports[id]["comments"].append({"author": by, "time": self._now})
        self._save()

    def change(self, id, *, by, **fields):
        report = self._reports[id]
        for field, new in fields.items():
            old = report.get(field)
            if field in ("label", "link"):
                report[f"{field}s"].append(new)
            else:
                report[field] = new
            change = {"time": self._now, "who": by, "field": field, "old": old, "new": new}
            report["history"].append(change)
        self._save()

    def resolve(self, id, *, by, duplicate_of=None):
        self._reports[id].update(resolved=self._now, duplicate_of=duplicate_of)
        resolution = "DUPLICATE" if duplicate_of else "FIXED"
        self.change(id, by=by, status="RESOLVED", resolution=resolution)

    def restrict(self, id):
        self._reports[id]["restricted"] = True
        self._save()

    def hide_product(self, product, hidden=True):
        pytest.skip("a file has no rights")

    def move(self, id, product):
        self.change(id, by=self.people[-1], product=product)

    def disable(self, name):
        pytest.skip("a file has no accounts")

    def bot_comments(self, id):
        comments = []
        for entry in read_entries(bot_file(self.path)):
            if entry.id == id and entry.comment:
                at = entry.replaces if entry.withdrawn else len(comments)
                comments[at : at + 1] = [entry.comment]
        return comments

    def fail(self, fault, *, on="writes"):
        pytest.skip("a file has no network")

    def revoke_key(self, revoked=True):
        pytest.skip("a file has no key")

    def add_triager(self, name, groups=("triagers",), blind_to=(), may_edit=True):
        if blind_to or not may_edit:
            pytest.skip("a file has no rights")
        return triager_key(name), f"{name}@example.org"

    def add_component(self, product, name, assignee=None):
        """A file has only the places that its reports have, so this files one and closes it."""
        id = self.file(f"Set up {name}", product=product)
        self._reports[id]["component"] = name
        self.resolve(id, by=self.people[-1])

    def comments_of(self, id, account):
        comments = []
        for entry in read_entries(bot_file(self.path)):
            if entry.id == id and entry.decision and entry.decision.by == account:
                if entry.decision.question:
                    comments.append(entry.decision.question)
                elif entry.decision.retracts:
                    comments.pop()
        return comments

    def _save(self):
        self._now += timedelta(seconds=1)
        self.path.write_bytes(msgspec.json.Encoder().encode_lines(self._reports.values()))


@contextmanager
def local_site(folder):
    yield LocalSite(folder)


SITES = {"local": local_site}
