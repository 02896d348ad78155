"""Fixtures and helpers that the Jira adapter's tests share."""

import pytest

from adapters.jira import JiraTracker
from adapters.settings import KEY_VARIABLE
from tests.fakes.jira import fake_jira

only_cloud = pytest.mark.parametrize("jira", ["cloud"], indirect=True)
only_data_center = pytest.mark.parametrize("jira", ["data-center"], indirect=True)


@pytest.fixture(name="jira", params=["cloud", "data-center"])
def jira_fixture(request, monkeypatch):
    with fake_jira(cloud=request.param == "cloud") as site:
        monkeypatch.setenv(KEY_VARIABLE, site.key)
        yield site


def connect(site, **settings):
    return JiraTracker(site.settings(**settings))
