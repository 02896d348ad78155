from contextlib import closing

from adapters.tracker import Place
from triagebot.clock import wall_clock
from triagebot.demo.sample import PRODUCT
from triagebot.ingest.places import store_places
from triagebot.storage.history import History


def test_the_queue_knows_a_renamed_component_by_both_its_names(triager):
    def queued(component):
        return [entry["id"] for entry in triager.json("queue", "--component", component)]

    before = queued("Search")
    with closing(History(triager.folder / "state")) as history:
        for name in "Search", "Find":
            store_places(history, [Place(PRODUCT, name, "7")], wall_clock())
    assert before and sorted(queued("Find")) == sorted(queued("Search")) == sorted(before)
