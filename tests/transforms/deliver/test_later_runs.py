import os

import pytest
from packing import unzipped, zipped
from support import NAME, NOTE, plain, read_files, run

from medveil.transforms.deliver import stage

MASK = {"identifiers": {"name": "mask"}}
NAMESAKE = "顾春桃"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The second run finds a name that the first could not know, a rival for a masked name, and a broken file."""
    home = tmp_path_factory.mktemp("later")
    files = {"n.txt": NOTE, f"{NAME}.txt": "first", "甲乙丙/a.txt": "moved", "a.zip": zipped({"n.txt": NOTE})}
    before = read_files(run(home, files, config=MASK).output)
    (home / "in" / f"{NAME}.txt").unlink()
    files = {
        "m.txt": f"姓名：{NAMESAKE}",
        f"{NAMESAKE}.txt": "second",
        "a.zip": b"PK broken",
        "b.zip": zipped({f"{NAME}/a.txt": "one", f"{NAMESAKE}/b.txt": "two"}),
    }
    return before, run(home, files, config=MASK | {"policy": {"deny_values": {"甲乙丙": "org"}}})


def test_renamed_and_stopped_deliveries_are_withdrawn(runs):
    before, second = runs
    assert {"甲乙丙/a.txt", "a.zip"} <= set(before)
    assert not (second.output / "甲乙丙").exists()
    assert b"moved" in read_files(second.output).values()
    assert second.reason("a.zip")
    assert second.hints()["withdrawn"] == 2


def test_a_masked_name_does_not_overwrite_an_earlier_delivery(runs):
    _, second = runs
    assert second.bytes("顾xx.txt") == b"first"
    assert [path.read_bytes() for path in second.output.glob("顾xx~*.txt")] == [b"second"]


def test_masked_folders_in_an_archive_stay_apart(runs):
    folders = sorted(path.split("/")[0] for path in unzipped(runs[1].bytes("b.zip")))
    assert folders[0] == "顾xx" and folders[1].startswith("顾xx~")


@pytest.fixture(scope="module")
def disturbed(tmp_path_factory):
    """Sources change once they have been searched, and every join is retried."""
    home, left_after_joins = tmp_path_factory.mktemp("disturbed"), []
    same_size = plain(NOTE).replace(NAME, NAMESAKE).encode()
    stage_pack, join_and_publish = stage.stage_pack, stage.join_and_publish

    def change_first(*arguments):
        status = (home / "in/same.txt").stat()
        (home / "in/same.txt").write_bytes(same_size)
        os.utime(home / "in/same.txt", ns=(status.st_atime_ns, status.st_mtime_ns))
        (home / "in/changed.zip").write_bytes(zipped({"n.txt": same_size, "more.txt": "x"}))
        (home / "in/gone.txt").unlink(missing_ok=True)
        return stage_pack(*arguments)

    def join_twice(source_id, parts, workspace):
        join_and_publish(source_id, parts, workspace)
        left_after_joins.append([path.name for path in home.glob("_medveil/work/*/staged/*")])
        return join_and_publish(source_id, parts, workspace)

    files = {
        "same.txt": NOTE,
        "gone.txt": NOTE,
        "changed.zip": zipped({"n.txt": NOTE}),
        "steady.zip": zipped({"n.txt": NOTE, "inner.zip": zipped({"n.txt": NOTE})}),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stage, "stage_pack", change_first)
        patch.setattr(stage, "join_and_publish", join_twice)
        return run(home, files, workers=1), left_after_joins


def test_a_source_that_changes_between_the_stages_is_not_delivered(disturbed):
    done, _ = disturbed
    assert "changed" in done.reason("same.txt")
    assert "changed" in done.reason("changed.zip/n.txt")
    assert done.reason("gone.txt")
    assert list(read_files(done.output)) == ["steady.zip"]


def test_scratch_files_are_freed_at_the_join_and_a_retry_still_succeeds(disturbed):
    done, left_after_joins = disturbed
    assert left_after_joins[-1] == []
    assert done.report.documents_output == 2
