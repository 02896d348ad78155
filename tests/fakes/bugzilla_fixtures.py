"""What the tests of the Bugzilla adapter and of the transport share."""

import traceback
from contextlib import contextmanager

import pytest

from adapters.bugzilla import BugzillaTracker
from adapters.settings import KEY_VARIABLE
from tests.fakes.bugzilla import SITES


@contextmanager
def opened(name, monkeypatch):
    with SITES[name](None) as site:
        monkeypatch.setenv(KEY_VARIABLE, site.key)
        yield site


def site_fixture(*names):
    @pytest.fixture(params=[name for name in names if name in SITES])
    def fixture(request, monkeypatch):
        with opened(request.param, monkeypatch) as site:
            yield site

    return fixture


def connect(site, **settings):
    return BugzillaTracker(site.settings().model_copy(update=settings))


def read(tracker, cursor=None):
    """One sync: the reports by id, the restricted ids, and the cursor to go on from."""
    pages = list(tracker.changes(cursor))
    reports = {report.id: report for page in pages for report in page.reports}
    restricted = {id for page in pages for id in page.restricted}
    return reports, restricted, pages[-1].cursor if pages else cursor


def told(error):
    """All that an error gives away, also through a chain that it hides."""
    text = ""
    while error:
        text += repr(error) + repr(vars(error)) + "".join(traceback.format_exception(error))
        error = error.__cause__ or error.__context__
    return text


class Time:
    """Stands in for the `time` module, and only adds up what is slept."""

    def __init__(self):
        self.now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
