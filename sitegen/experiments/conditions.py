"""The values that are tried for each kind of cause, the mildest first."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import count
from typing import NamedTuple

from sitegen.model import Condition, FlakeCause

# One for each offset that is in wide use, and summer time on both sides of the equator.
FIRST_ZONES = ("UTC", "America/Los_Angeles", "Asia/Kolkata", "Pacific/Kiritimati", "Pacific/Pago_Pago")
OTHER_ZONES = (
    "Europe/Berlin", "America/New_York", "Europe/London", "Asia/Shanghai", "Asia/Tokyo", "Australia/Sydney",
    "America/Chicago", "America/Denver", "America/Sao_Paulo", "Europe/Athens", "Europe/Moscow", "Asia/Dubai",
    "Asia/Karachi", "Asia/Kathmandu", "Asia/Dhaka", "Asia/Bangkok", "Australia/Adelaide", "Pacific/Auckland",
    "Pacific/Honolulu", "America/Anchorage", "America/Halifax", "America/St_Johns", "Atlantic/Azores",
)  # fmt: skip

DELAYS = (
    Condition(late_threads=20),
    Condition(pauses=15),
    Condition(pauses=50),
    Condition(is_starved=True),
    Condition(late_threads=200),
    Condition(pauses=200),
)
# Sound tests fail under these too, so they count only with CI's own error.
LONG_DELAYS = (Condition(late_threads=1000), Condition(pauses=1000))
LONGEST_USUAL_DELAY = 50  # milliseconds. A busy CI machine is taken to have such

_NOON, _LAST_INSTANT = time(12, 20, 30), time(23, 59, 59, 999_999)
_WITH_SUMMER_TIME = "America/New_York"
_WEDNESDAY, _SUNDAY = 2, 6


class Moment(NamedTuple):
    """A moment at which a test may fail, and an ordinary one that is even further from the true time."""

    words: str
    condition: Condition
    control: Condition
    is_brief: bool  # the test must be running at that very instant


def cause_of(condition: Condition) -> FlakeCause:
    causes: dict[FlakeCause, object] = {
        "parallel": condition.beside,
        "timing": condition.pauses or condition.late_threads or condition.is_starved,
        "order": condition.company,
        "clock": condition.clock,
        "time-zone": condition.zone,
        "repeat": condition.times > 1,
        "random": condition.random_seed is not None,
        "hash-seed": condition.hash_seed is not None,
    }
    return next((cause for cause, is_set in causes.items() if is_set), "chance")


def moments(now: datetime) -> Iterator[Moment]:
    """Yield the next of each kind. `now` is the local time."""
    days = [now.date() + timedelta(days=number) for number in range(1, 8 * 366)]
    plain = _ordinary_day(now.date())
    long_months_end = next(day for day in days if day.day == 31 and day.month not in (7, 12))
    years_end = next(day for day in days if (day.month, day.day) == (12, 31))
    leap_day = next(day for day in days if (day.month, day.day) == (2, 29))
    spring = next(day for day in days if day.month == 3 and 8 <= day.day <= 14 and day.weekday() == _SUNDAY)
    autumn = next(day for day in days if day.month == 11 and day.day <= 7 and day.weekday() == _SUNDAY)
    one_day = timedelta(days=1)
    local = (
        ("when a new second begins while it runs", plain, _NOON.replace(microsecond=999_999)),
        ("when a new minute or hour begins while it runs", plain, _LAST_INSTANT.replace(hour=12)),
        ("in the last hour of a day", plain, time(23, 40, 30)),
        ("in the last minute of a day", plain, time(23, 59, 30)),
        ("in the first hour of a day", plain, time(0, 20, 30)),
        ("when midnight passes while it runs", plain, _LAST_INSTANT),
        ("on a Friday", plain + 2 * one_day, _NOON),
        ("on a Sunday", plain + 4 * one_day, _NOON),
        ("on the last day of a month", long_months_end, _NOON),
        ("on the first day of a month", long_months_end + one_day, _NOON),
        ("on the last day of a year", years_end, _NOON),
        ("on the first day of a year", years_end + one_day, _NOON),
        ("when a new year begins while it runs", years_end, _LAST_INSTANT),
        ("on 29 February", leap_day, _NOON),
        (
            f"at a time like the present, {now:%A %d %B at %H:%M}",
            now.date(),
            now.time().replace(microsecond=0),
        ),
    )
    in_zone = (
        ("on the day before summer time begins", spring - one_day, _NOON),
        ("in the hour before summer time begins", spring, time(1, 40, 30)),
        ("on the day that summer time begins", spring, _NOON),
        ("on the day before summer time ends", autumn - one_day, _NOON),
        ("in the hour that comes twice when summer time ends", autumn, time(1, 40, 30)),
    )
    for zone, kinds in (("", local), (_WITH_SUMMER_TIME, in_zone)):
        for words, day, hour in kinds:
            at, control = datetime.combine(day, hour), datetime.combine(_ordinary_day(day), _NOON)
            yield Moment(
                words,
                Condition(zone=zone, clock=at.isoformat()),
                Condition(zone=zone, clock=control.isoformat()),
                is_brief=bool(hour.microsecond),
            )


def _ordinary_day(after: date) -> date:
    """Return the next Wednesday in the middle of a month, and not within days of a change to summer time."""
    days = (after + timedelta(days=number) for number in count(1))
    return next(day for day in days if day.weekday() == _WEDNESDAY and 15 <= day.day <= 21)
