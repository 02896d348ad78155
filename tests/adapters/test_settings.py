from pathlib import Path

import pytest

from adapters.settings import KEY_VARIABLE, TrackerSettings


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing", "No such file"),
        ("$CREDENTIALS_DIRECTORY/api-key", "$CREDENTIALS_DIRECTORY is not set"),
        ("binary", "not UTF-8"),
    ],
)
def test_a_key_file_that_cannot_be_read_names_cause_and_mend(tmp_path, monkeypatch, name, cause):
    monkeypatch.chdir(tmp_path)
    Path("binary").write_bytes(b"canary\xff")
    with pytest.raises(OSError, match="api_key_file") as raised:
        TrackerSettings(api_key_file=name).api_key()
    assert cause in str(raised.value) and KEY_VARIABLE in str(raised.value)
    assert raised.value.__context__ is None
