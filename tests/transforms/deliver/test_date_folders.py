from datetime import date, timedelta

from support import NO_TAGGER, read_files, run


def test_folders_move_with_the_dates_in_their_files(tmp_path):
    days = [date(2024, 2, 20) + timedelta(9 * step) for step in range(8)]
    spellings = ["{0:%Y/%m/%d}/n.txt", "lake/year={0.year}/month={0.month:02}/day={0.day:02}/n.txt"]
    files = {spelling.format(day): day.isoformat() for day in days for spelling in spellings}
    done = run(tmp_path, files | {"2024/77/n.txt": "none"}, config=NO_TAGGER)
    delivered = read_files(done.output)
    assert delivered.pop("2024/77/n.txt") == b"none" and not done.hints()
    moved = {date.fromisoformat(content.decode()) for content in delivered.values()}
    assert set(delivered) == {spelling.format(day) for day in moved for spelling in spellings}
    assert len(moved) == 8 and min(moved) < days[0]
