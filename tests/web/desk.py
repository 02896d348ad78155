"""A running triage page over a small tracker, for the page's tests."""

import json
import re
import threading
from contextlib import closing

import requests

from adapters.registry import open_tracker
from triagebot.ingest.sync import Sync
from triagebot.service.retraining import train
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger
from triagebot.tasks.registry import load_config
from triagebot.web.server import Server

TEXT = "Choose a large scanned invoice, press upload, and watch the totals stop updating."


class Desk:
    """`original` is triaged. `copy` repeats it, and it and `other` await triage."""

    def __init__(self, site, folder):
        self.site, self.path, self.server = site, folder / "bot.toml", None
        self.key, self.login = site.add_triager("tess")
        self.fixer = site.people[1]
        for n, words in enumerate(("Login times out", "Fonts look blurred", "Search is slow") * 2):
            id = site.file(f"{words} on day {n}", "It did so twice.")
            site.change(id, by=self.fixer, assignee=self.fixer, severity=site.severities[n % 3])
            site.resolve(id, by=self.fixer)
        self.original = site.file("Uploading an invoice freezes the ledger", TEXT)
        site.change(self.original, by=self.fixer, assignee=self.fixer)
        self.other = site.file("Printing skips the second page", "Print any two pages.")
        self.copy = site.file("Uploading an invoice freezes the ledger", TEXT, by=site.people[2])
        self.configure()
        self.tracker = open_tracker(self.config.tracker)
        self.sync()
        train(self.config, site.now())

    def configure(self, **settings):
        """A double underscore stands for the dot in a setting's name."""
        tracker = self.site.settings().model_dump(mode="json", exclude_defaults=True)
        tracker |= {"kind": self.site.settings().kind, "products": self.site.products}
        settings = {
            "dry_run": False,
            "answer__comments": False,
            "encoder__enabled": False,
            "web__groups": ["triagers"],
            **{f"tracker__{name}": value for name, value in tracker.items()},
            **settings,
        }
        lines = (f"{k.replace('__', '.')} = {json.dumps(v)}" for k, v in settings.items())
        self.path.write_text("\n".join(lines))

    @property
    def config(self):
        return load_config(self.path)

    def ledger(self):
        return closing(Ledger(self.config.state_dir))

    def sync(self):
        with closing(History(self.config.state_dir)) as history, self.ledger() as ledger:
            Sync(self.config, self.tracker, history, ledger).run(self.site.now())

    def start(self):
        self.stop()
        self.sync()
        self.server = Server(lambda: self.config, self.site.now, 0)
        while self.server.site.keep_up():
            pass
        self.thread = threading.Thread(target=self.server.answer)
        self.thread.start()
        self.url = self.server.url
        return self

    def stop(self):
        if self.server:
            self.server.stop()
            self.thread.join()
        self.server = None

    def fetch(self, id):
        return self.tracker.fetch(id)

    def client(self, key=None, login=None):
        client = Client(self.url)
        if self.server.site.sessions.token:
            page = client.http.get(self.server.link)
        else:
            form = {"key": key or self.key, "login": login or self.login}
            page = client.http.post(f"{self.url}/sign-in", form)
        page.raise_for_status()
        client.http.headers["X-CSRF-Token"] = re.search('data-csrf="(.*?)"', page.text)[1]
        return client


class Client:
    """Makes the requests that the page's script does."""

    def __init__(self, url):
        self.url, self.http = url, requests.Session()

    def get(self, path, **query):
        return self.http.get(self.url + path, params=query)

    def post(self, path, **body):
        return self.http.post(self.url + path, json=body)

    def listed(self, path="/", **query):
        return re.findall(r'class="row".*? data-id="(.*?)"', self.get(path, **query).text)

    def version(self, id):
        return re.search('data-version="(.*?)"', self.get("/panel", id=id).text)[1]

    def decide(self, id, verb, value="", version=None):
        versions = {id: version or self.version(id)}
        return self.post("/decide", versions=versions, intent={"verb": verb, "value": value}).json()
