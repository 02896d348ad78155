import pytest

from tests.web.desk import Desk


@pytest.fixture
def desk(site, tmp_path):
    (folder := tmp_path / "desk").mkdir()
    desk = Desk(site, folder)
    yield desk
    desk.stop()
