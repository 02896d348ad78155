from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from triagebot.config import Config
from triagebot.errors import UserError
from triagebot.tasks.fixers.settings import FixerSettings
from triagebot.tasks.registry import load_config

SECRET = "Zq7" + "x9K" * 12 + "w"


@pytest.fixture(autouse=True)
def empty_surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("TRIAGEBOT_CONFIG", "TRIAGEBOT_STATE_DIR", "CREDENTIALS_DIRECTORY"):
        monkeypatch.delenv(name, raising=False)


def load(text, name="etc/bot.toml", encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return load_config(path)


def test_the_option_beats_the_variable_which_beats_the_folder(monkeypatch):
    assert load_config(None) == Config()
    for number, name in enumerate(("bot.toml", "named.toml", "given.toml"), 1):
        load(f"fixers.top_n = {number}", name)
    assert load_config(None).get(FixerSettings).top_n == 1
    monkeypatch.setenv("TRIAGEBOT_CONFIG", "named.toml")
    assert load_config(None).get(FixerSettings).top_n == 2
    assert load_config(Path("given.toml")).get(FixerSettings).top_n == 3


def test_a_named_file_must_exist():
    with pytest.raises(UserError, match=r"gone\.toml: no such config file"):
        load_config(Path("gone.toml"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dryrun = true", "'dryrun': the nearest is dry_run"),
        ("Dry-Run = true", "the nearest is dry_run"),
        ("[fixers]\ntopn = 2", "'fixers.topn': the nearest is fixers.top_n"),
        ("[fixer]\ntop_n = 2", "'fixer': the nearest is fixers"),
        ("[tracker]\ndry_run = false", "dry_run, which belongs at the top"),
        ('poll = "5m"', "poll, which belongs under [schedule]"),
        ('[tracker]\nkind = "bugzila"', 'the nearest is "bugzilla"'),
        ('[tracker]\nproducts = "Widget"', "tracker.products must be a list"),
        ("[tracker]\nproducts = [1]", "each item of tracker.products must be text"),
        ('[tracker]\nquery = "type = Bug"', 'it is only for kind = "jira"'),
        ("[actions]\nasign = true", "the nearest is actions.assign"),
        ("[[tracker]]", "tracker must be a table"),
        ('dry_run = "maybe"', "dry_run must be true or false"),
        ("[fixers]\ntop_n = 0", "fixers.top_n: must be greater than 0"),
        ("[schedule]\npoll = 60", "schedule.poll: give a number and a unit"),
        ("\n[schedule]\npoll = 60s", "line 3"),
        ('state_dir = ""', "state_dir is empty"),
        ("dry_run =\N{NO-BREAK SPACE}true", "no-break spaces"),
        ("dry_run = False", "lowercase"),
        ('state_dir = "C:\\Users"', "single quotes"),
        ("dry_run = false", "needs answer_from"),
        ("answer_from = 2027-01-04", "write 2027-01-04T00:00:00Z for UTC"),
        ("answer_from = 2027-01-04 09:30:00", "write 2027-01-04T09:30:00Z for UTC"),
        ('answer_from = "2027-01-04"', "has no time zone"),
        ("answer_from = 2027", "must be a time with its zone"),
        ('answer_from = "20270104"', "must be a time with its zone"),
    ],
)
def test_a_mistake_is_refused_in_one_line_with_its_mend(text, message):
    with pytest.raises(UserError) as refusal:
        load(text)
    assert str(refusal.value).startswith("etc/bot.toml: ")
    assert message in str(refusal.value)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    "line",
    [
        'api_key = "{}"',
        'Password = "{}"',
        'options.access_token = "{}"',
        'api_key_file = "{}"',
        'url = "https://bot:{}@bugs.example.org"',
        'url = "https://bugs.example.org/rest?Bugzilla_api_key={}"',
    ],
)
def test_a_secret_is_refused_and_not_repeated(line):
    with pytest.raises(UserError, match="TRIAGEBOT_API_KEY") as refusal:
        load("[tracker]\n" + line.format(SECRET))
    assert SECRET not in str(refusal.value)


@pytest.mark.parametrize("written", ["2027-01-04T01:00:00+01:00", '"2027-01-04 00:00Z"'])
def test_going_live(written):
    config = load(f"dry_run = false\nanswer_from = {written}")
    assert config.answer_from == datetime(2027, 1, 4, tzinfo=UTC)


def test_paths_start_from_the_config_file(tmp_path):
    (tmp_path / "etc/encoders/mini").mkdir(parents=True)
    config = load('tracker.api_key_file = "key"\nencoder.model = "encoders/mini"')
    assert config.state_dir == tmp_path / "etc/state"
    assert config.tracker.path == tmp_path / "etc/tracker.jsonl"
    assert config.tracker.api_key_file == tmp_path / "etc/key"
    assert config.encoder.model == str(tmp_path / "etc/encoders/mini")
    assert load('encoder.model = "someone/mini"').encoder.model == "someone/mini"


def test_the_state_variable_starts_from_the_working_folder(monkeypatch):
    monkeypatch.setenv("TRIAGEBOT_STATE_DIR", "here")
    assert load('state_dir = "/there"').state_dir == Path("here")


def test_a_systemd_credential_is_found_and_not_required(monkeypatch):
    text = 'tracker.api_key_file = "$CREDENTIALS_DIRECTORY/key"'
    assert load(text).tracker.api_key_file == Path("$CREDENTIALS_DIRECTORY/key")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", "/run/credentials/bot")
    assert load(text).tracker.api_key_file == Path("/run/credentials/bot/key")


def test_a_file_saved_on_windows():
    text = '[schedule]\r\npoll = "2m"\r\n'
    assert load(text, encoding="utf-8-sig").schedule.poll == timedelta(minutes=2)
    with pytest.raises(UserError, match="save it as UTF-8"):
        load(text, encoding="utf-16")
