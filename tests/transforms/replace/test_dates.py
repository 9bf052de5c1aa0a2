from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medveil.schemas.segments import Form
from medveil.schemas.settings import Quasi
from medveil.transforms.replace.dates import DateReplacer, Habits, habits_of
from medveil.transforms.replace.quasi import cap_age, shorten_postal_code

OFFSET = timedelta(-70)


def replaced(text, form=Form.CELL, habits=None, **quasi):
    return DateReplacer(Quasi(**quasi), OFFSET, date(2026, 6, 1)).replace(text, form, habits or Habits(year=2024))


@pytest.mark.parametrize(
    ("old", "shifted", "month", "year"),
    [
        ("2024-03-18", "2024-01-08", "2024-03", "2024"),
        ("2024/3/18", "2024/1/8", "2024/3", "2024"),
        ("20240318", "20240108", "202403", "2024"),
        ("2024年3月18日", "2024年1月8日", "2024年3月", "2024年"),
        ("２０２４年３月１８日", "２０２４年１月８日", "２０２４年３月", "２０２４年"),
        ("二〇二四年三月十八日", "二〇二四年一月八日", "二〇二四年三月", "二〇二四年"),
        ("113/03/18", "113/01/08", "113/03", "2024"),
        ("03/18/24", "01/08/24", "03/2024", "2024"),
        ("18.03.2024", "08.01.2024", "03.2024", "2024"),
        ("March 11th, 2024", "January 1st, 2024", "March 2024", "2024"),
        ("18-MAR-2024", "8-JAN-2024", "MAR 2024", "2024"),
        ("Mar 08 10:22:01 2024", "Dec 29 10:22:01 2023", "Mar 2024", "2024"),
        ("2024-Mar-08", "2023-Dec-29", "2024-Mar", "2024"),
        ("Mar-24", "Jan-24", "Mar-24", "2024"),
        ("2024年3月", "2024年1月", "2024年3月", "2024年"),
        ("3月18号", "1月8号", "3月", None),
        ("1710750600", "1704702600", "1709251200", "1704067200"),
        ("1710750600000", "1704702600000", "1709251200000", "1704067200000"),
        ("45369", "45299", "45352", "45292"),
    ],
)
def test_a_date_keeps_its_spelling(old, shifted, month, year):
    assert [replaced(old, dates=mode) for mode in ("shift", "month", "year", "keep")] == [shifted, month, year, old]
    assert replaced(old, dates="redact") is None


@given(
    st.dates(date(1940, 1, 1), date(2030, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%m/%d/%Y", "%Y年%m月%d日", "%d.%m.%Y", "%Y.%m.%d"]),
)
def test_intervals_survive(day, spelling):
    expected = day if day == date(1970, 1, 1) else day + OFFSET
    assert replaced(day.strftime(spelling), habits=Habits(padded=True)) == expected.strftime(spelling)


def test_the_dates_around_tell_the_order():
    assert replaced("04/05/2024", habits=habits_of(["04/05/2024", "25/12/2023"])) == "24/02/2024"
    assert replaced("04/05/2024", habits=habits_of(["04/05/2024", "12/25/2023"])) == "01/26/2024"
    assert replaced("04/05/2024", date_order="day-first") == "24/02/2024"


def test_a_typed_date_stays_a_date():
    assert replaced("2024-03-18", Form.DATE, dates="year") == "2024-01-01"


def test_what_everyone_knows_does_not_move():
    assert [replaced(text) for text in ("1900-01-01", "1970-01-01")] == ["1900-01-01", "1970-01-01"]


def test_the_oldest_are_capped_without_showing_the_offset():
    assert [replaced(text) for text in ("1931-05-02", "1921-11-30", "1929", "1950")] == [
        *["1936-01-01"] * 2,
        "1936",
        "1950",
    ]
    assert replaced("1931-05-02", ages="keep") == "1931-02-21"


def test_ages_and_postal_codes():
    assert [cap_age(age, False) for age in ("89", "93", "093", "一百零二", "ninety-four")] == [
        "89",
        "90",
        "090",
        "九十",
        "ninety",
    ]
    assert [cap_age(age, True) for age in ("47", "95")] == ["40", "90"]
    assert [shorten_postal_code(code, "0") for code in ("310002", "65026-1234", "03601")] == [
        "310000",
        "65000-0000",
        "00000",
    ]
