"""Every site that the `site` fixture can be, and marks that narrow a test to some of them."""

import pytest

from tests.fakes import bugzilla, jira, local

SITES = local.SITES | bugzilla.SITES | jira.SITES


def only(*names):
    return pytest.mark.parametrize("site", names, indirect=True)


# Bugzilla's dialects differ in their words, which the contract and the promises cover.
one_of_each = only(*(name for name in SITES if not name.endswith(("-mozilla", "-redhat"))))
