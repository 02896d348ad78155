import json
import os
import subprocess
import sys

import pytest

KEY = "s3cret-key"
PROGRAM = """
import logging, os, structlog
from triagebot.logs import configure_logging
from triagebot.logs import hide
configure_logging()
key, unlisted = os.environ["KEY"], os.environ["KEY"].upper()
hide(key)
log = structlog.get_logger()
log.debug("detail")
log.info("answered \\x1b[2J", summary="a\\x1b]0;title\\x07\\nforged", ids=["\\x9b1m"], count=3)
logging.getLogger("model_store.store").error("model %s is damaged", "v2")
logging.getLogger("urllib3.connectionpool").warning("Retrying /rest?api_key=%s", unlisted)
def send(password):
    raise ValueError("bad header " + key)
send(unlisted)
"""


def logged(**variables):
    kept = {k: v for k, v in os.environ.items() if k not in ("JOURNAL_STREAM", "TRIAGEBOT_DEBUG")}
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        env=kept | {"KEY": KEY} | variables,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (1, "")
    return done.stderr


def test_every_line_is_json_under_systemd():
    lines = [json.loads(line) for line in logged(JOURNAL_STREAM="8:1").splitlines()]
    assert [line["level"] for line in lines] == ["info", "error", "critical"]
    assert lines[0]["count"] == 3
    assert lines[1]["event"] == "model v2 is damaged"
    assert "ValueError: bad header [hidden]" in lines[2]["exception"]


@pytest.mark.parametrize("variables", [{}, {"JOURNAL_STREAM": "8:1"}])
def test_no_key_and_no_escape_reaches_even_the_debug_log(variables):
    text = logged(TRIAGEBOT_DEBUG="1", **variables)
    assert "detail" in text
    assert KEY not in text.lower()
    assert not any(escape in text for escape in ("\x1b", "\x07", "\x9b", "\\u001b", "\nforged"))
