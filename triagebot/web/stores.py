"""The history and the ledger, opened once for each thread."""

import threading

from triagebot.config import Config
from triagebot.storage.history import History
from triagebot.storage.ledger import Ledger


class Stores(threading.local):
    """A SQLite connection has one transaction, so threads must not share it."""

    def __init__(self, config: Config) -> None:
        self.history = History(config.state_dir)
        self.ledger = Ledger(config.state_dir)
