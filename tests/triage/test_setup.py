"""`init`, `doctor`, and the config's template and manual."""

import re
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from adapters.registry import settings_class
from adapters.settings import KEY_VARIABLE
from tests.configs import make_config
from tests.fakes.sites import one_of_each, only
from triagebot.cli.app import app
from triagebot.cli.template import config_text
from triagebot.config.mistakes import key_names
from triagebot.errors import EXPECTED, UserError
from triagebot.service.doctor import examine
from triagebot.tasks.registry import config_tables, load_config

ROOT = Path(__file__).parents[2]
EXAMPLES = ("answer_from", "since", "url", "user", "api_key_file", 'products = ["')


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False)


def failures(bot):
    return [f"{f.subject}: {f.detail}" for f in examine(bot.config, bot.site.now()) if not f.ok]


def test_the_repositorys_config_is_what_init_writes():
    text = (ROOT / "bot.toml").read_text()
    if tomllib.loads(text)["tracker"]["kind"] != "local":
        pytest.skip("this checkout's bot.toml is in use")
    assert text == config_text({}), "edit the templates, and run `triagebot init --force`"


def test_the_templates_commented_values_are_the_defaults():
    setting = rf"^# (?!{'|'.join(map(re.escape, EXAMPLES))})(\w+ = )"
    table = tomllib.loads(re.sub(setting, r"\1", config_text({}), flags=re.MULTILINE))
    assert table["fixers"]["top_n"]
    written, default = make_config(**table), make_config()
    assert written.model_dump() == default.model_dump()
    for kind in (kind for kinds in config_tables().values() for kind in kinds):
        assert written.get(kind) == default.get(kind)


def test_the_manual_has_every_setting():
    manual = (ROOT / "docs" / "configuration.md").read_text()
    adapters = {"tracker": [*map(settings_class, ("bugzilla", "jira", "local"))]}
    for name in key_names({**config_tables(), **adapters}):
        table, _, key = name.rpartition(".")
        part = manual.partition(f"## `[{table}]`")[2].partition("\n## ")[0] if table else manual
        assert f"`{key}`" in part or f"`[{key}]`" in part, name


def test_init_fills_in_the_tracker_and_stays_dry():
    run("init")
    products = ('Wid"get \\1', "Zoë 🐛")
    options = [word for product in products for word in ("--product", product)]
    run("init", "--kind", "bugzilla", "--url", "https://bugs.example.org", *options)
    config = load_config(None)
    assert (config.tracker.kind, config.tracker.url) == ("bugzilla", "https://bugs.example.org")
    assert (config.tracker.products, config.answer.products) == (products, ())
    assert config.dry_run


def test_init_keeps_an_edited_config_unless_forced():
    Path("bot.toml").write_text("# mine")
    with pytest.raises(UserError, match="already exists"):
        run("init")
    assert Path("bot.toml").read_text() == "# mine"
    run("init", "--force")
    assert Path("bot.toml").read_text() == config_text({})


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--kind bugzila", "bugzilla"),
        ("--kind jira", "--url"),
        ("--url https://example.org", "--kind"),
        ("--kind jira --url https://bot:hunter2@example.org", "secret"),
    ],
)
def test_init_writes_no_config_that_would_not_work(options, complaint):
    with pytest.raises(EXPECTED, match=complaint):
        run("init", *options.split())
    assert not Path("bot.toml").exists()


@pytest.mark.parametrize(
    "line", ['schedule.poll = "0s"', 'answer.opt_out_label = ""', 'actions.label = "two words"']
)
def test_a_value_that_cannot_work_is_refused_by_name(line):
    Path("bot.toml").write_text(line)
    with pytest.raises(UserError, match=line.split()[0]):
        load_config(None)


def test_doctor_exits_with_1_and_goes_on_past_a_failure():
    Path("bot.toml").write_text("encoder.enabled = false")
    assert run("doctor").exit_code == 0
    Path("bot.toml").write_text('encoder.enabled = false\nschedule.retrain = "often"')
    result = run("doctor")
    assert result.exit_code == 1
    assert re.search(r"FAIL settings .*often(?s:.*)ok +disk", result.stdout)


@one_of_each
def test_doctor_counts_last_weeks_reports(site, bot):
    site.change(site.file("Opted out"), by=site.people[0], label="no-triagebot")
    site.file("Covered")
    bot.start(dry_run=True, schedule=None).poll()
    findings = {finding.subject: finding for finding in examine(bot.config, site.now())}
    assert all(finding.ok for finding in findings.values())
    assert "covered 1 of 3 reports" in findings["last week"].detail
    assert site.writes == 0


@only("bugzilla", "jira-cloud")
def test_doctor_names_what_is_wrong(site, bot, monkeypatch):
    assert "NOPE" in "".join(failures(bot.start(tracker={"products": ("NOPE",)})))
    (failure,) = failures(bot.start(actions={"assign": True}, fixers={"enabled": False}))
    assert "fixers.enabled" in failure
    site.revoke_key()
    assert "key" in failures(bot.start(actions=None))[0].lower().replace("token", "key")
    monkeypatch.delenv(KEY_VARIABLE)
    assert KEY_VARIABLE in failures(bot.start())[0]
