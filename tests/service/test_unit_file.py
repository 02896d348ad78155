import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

UNIT = Path(__file__).parents[2] / "deploy" / "triagebot@.service"
CTL = runpy.run_path(str(UNIT.with_name("triagebotctl")))

PAGE = UNIT.with_name("triagebot-page@.service")

both_units = pytest.mark.parametrize("source", [UNIT, PAGE], ids=["daemon", "page"])
needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


def analyze(*words):
    return subprocess.run(["systemd-analyze", *words], capture_output=True, text=True)


@needs_systemd
@both_units
def test_systemd_finds_no_fault(tmp_path, source):
    # The check wants the program to exist.
    unit = tmp_path / source.name
    unit.write_text(source.read_text().replace("/opt/triagebot/bin/triagebot", sys.executable))
    verified = analyze("verify", unit)
    assert verified.returncode == 0, verified.stderr
    assert source.stem not in verified.stderr  # an unknown setting is only a warning


@needs_systemd
@both_units
def test_the_exposure_is_at_most_two(source):
    rated = analyze("security", "--offline=true", "--threshold=20", source)
    assert rated.returncode == 0, rated.stdout + rated.stderr


def test_the_page_has_the_daemons_sandbox_and_not_its_key():
    daemon, page = (unit.read_text().partition("# No privileges")[2] for unit in (UNIT, PAGE))
    only_the_daemons = {line for line in daemon.splitlines() if line not in page and line[0] != "#"}
    assert only_the_daemons == {"SystemCallFilter=setpriority sched_setaffinity mbind"}
    assert "LoadCredential" not in PAGE.read_text()


def test_a_reload_signals_the_daemon_and_then_checks_the_config():
    # In the other order, a failed check would keep the daemon from hearing of the bad config.
    assert [line for line in UNIT.read_text().splitlines() if line.startswith("ExecReload")] == [
        "ExecReload=kill -HUP $MAINPID",
        "ExecReload=/opt/triagebot/bin/triagebot check-config",
    ]


def test_a_command_gets_the_units_sandbox_and_is_not_run_as_a_daemon():
    service = UNIT.read_text().partition("[Service]")[2].partition("[Install]")[0]
    settings = {line for line in service.splitlines() if line and not line.startswith("#")}
    left_out = settings - set(CTL["shared_settings"](UNIT.read_text()).splitlines())
    assert {line.partition("=")[0] for line in left_out} == {
        *("Type", "ExecStart", "ExecReload", "WorkingDirectory"),
        *("WatchdogSec", "Restart", "RestartSec"),
    }


def test_a_command_gets_the_settings_of_a_drop_in():
    drop_in = (
        "[Unit]\nOnFailure=page.service\n"
        "[Service]\nExecStartPre=echo \\\n  hello\nEnvironment=A=1 \\\n# why\n  B=2\n"
    )
    assert CTL["shared_settings"](drop_in).split() == ["[Service]", "Environment=A=1", "B=2"]


@pytest.fixture
def files(tmp_path, monkeypatch):
    """The caller works in `home`, and the command in `inside`."""
    for name in "home", "inside", "state":
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "home")
    monkeypatch.delenv("SUDO_COMMAND", raising=False)
    return CTL["Files"](tmp_path / "inside", tmp_path / "state")


def test_files_of_one_name_are_carried_in_apart(files, tmp_path):
    Path("a.csv").write_text("near")
    (tmp_path / "a.csv").write_text("far")
    words = files.take_in(["import", "a.csv", "../a.csv", "--encoding", "cp1252", "missing.csv"])
    assert [(tmp_path / "inside" / word).read_text() for word in words[1:3]] == ["near", "far"]
    assert words[3:] == ["--encoding", "cp1252", "missing.csv"]


def test_only_what_was_written_is_carried_out(files, tmp_path):
    Path("old.csv").write_text("old")
    words = files.take_in(["queue", "--html=../queue.html", "--csv", "old.csv"])
    (tmp_path / "inside" / words[2]).write_text("page")
    files.hand_back()
    assert (tmp_path / "queue.html").read_text() == "page"
    assert Path("old.csv").read_text() == "old"


def test_a_link_is_not_carried_out(files, tmp_path):
    (tmp_path / "private").write_text("private")
    words = files.take_in(["queue", "--html", "queue.html"])
    (tmp_path / "inside" / words[2]).symlink_to(tmp_path / "private")
    files.hand_back()
    assert not Path("queue.html").exists()


def test_a_file_in_the_state_folder_is_used_in_place(files, tmp_path):
    words = ["queue", "--html", str(tmp_path / "state" / "queue.html")]
    assert files.take_in(words) == words


def test_a_missing_folder_is_found_before_the_command_runs(files):
    with pytest.raises(OSError, match="cannot write"):
        files.take_in(["evaluate", "--html", "missing/page.html"])
