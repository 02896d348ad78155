from datetime import UTC, datetime

import pytest

from adapters.exports import ExportError, read_reports
from adapters.exports.options import parse_options
from adapters.settings import TrackerSettings


@pytest.fixture
def read(save):
    def read(*times, **words):
        rows = "".join(f"{n}\t{time}\tS\n" for n, time in enumerate(times))
        options = parse_options(TrackerSettings(), **words)
        return [r.created for r in read_reports(save("id\tcreated\tsummary\n" + rows), options)]

    return read


@pytest.mark.parametrize(
    "written",
    [
        *("2024-03-27T15:12Z", "2024-03-27 11:12:00 -0400", "2024/3/27 15:12", "20240327T151200"),
        *("27/Mar/24 3:12 PM", "27/mar/2024 15:12", "27-Mar-24 15:12", "27.03.2024, 15.12"),
        *("3/27/24 3:12 pm", "March 27th, 2024 at 3:12 PM", "Wed, 27 Mar 2024 16:12:00 +0100"),
        *("2024-03-27 11:12 EDT", "2024-03-27 17:12 GMT+2", "2024-03-27 15:12:00 UTC"),
        *("1711552320", "1711552320000", "45378.633333333", "Wed Mar 27 15:12:00 2024"),
    ],
)
def test_spellings(read, written):
    assert read(written) == [datetime(2024, 3, 27, 15, 12, tzinfo=UTC)]


@pytest.mark.parametrize(
    "written", ["March 2024", "27 March", "15:12", "7", "2024-02-30", "0001-01-01", "#####"]
)
def test_nothing_is_made_up(read, written):
    with pytest.raises(ExportError, match=r"line 2: created .* is not a time"):
        read(written)


def test_day_and_month_are_settled_by_the_file_or_by_the_user(read):
    with pytest.raises(ExportError, match=r"01/02/2024 may have .* --date-order"):
        read("01/02/2024", "03/04/2024")
    assert read("01/02/2024", date_order="mdy")[0].month == 1
    assert read("01/02/24", date_order="ymd")[0].year == 2001
    assert read("01/02/2024", "13/02/2024")[0].month == 2
    assert read("01/02/2024", "02/13/2024")[0].month == 1
    with pytest.raises(ExportError, match=r"line 3: .* no such day, month, year"):
        read("13/02/2024", "02/13/2024")


def test_the_zone_option_follows_summer_time_and_yields_to_a_stated_zone(read):
    times = read("2024-01-15 12:00", "2024-07-15 12:00", "2024-07-15 12:00Z", timezone="CET")
    assert [time.astimezone(UTC).hour for time in times] == [11, 10, 12]


def test_an_abbreviation_of_several_zones_needs_the_option(read):
    with pytest.raises(ExportError, match="CST is unclear"):
        read("2024-01-15 12:00 CST")
    assert read("2024-01-15 12:00 CST", timezone="-06:00")[0].astimezone(UTC).hour == 18
