import json
import os
import shutil

import pytest
from packing import unzipped, zipped
from support import NAME, NO_TAGGER, NOTE, PHONE, marks, read_files, run, shows

from medveil.pipelines import anonymize
from medveil.schemas.errors import RunFailed, WrongCall
from medveil.transforms.deliver import stage as deliver_stage
from medveil.transforms.detect import stage as detect_stage
from medveil.transforms.dictionary import stage as dictionary_stage
from medveil.transforms.report import stage as report_stage

LOGIN = "torvalen"


def night(home, files, **options):
    """Also return the files that were searched, and each output's time."""
    searched, detect = set(), detect_stage.detect

    def noting(pack, *others):
        searched.update(part.path[0] for part in pack)
        return detect(pack, *others)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(detect_stage, "detect", noting)
        done = run(home, files, **{"config": NO_TAGGER, "workers": 1, **options})
    done.searched, done.files = searched, read_files(done.output)
    done.times = {name: (done.output / name).stat().st_mtime_ns for name in done.files}
    return done


def manifest(done):
    pages = sorted((done.records / "runs" / done.report.run_id).glob("manifest*.jsonl"))
    lines = [json.loads(line) for page in pages for line in page.read_text("utf-8").splitlines()]
    return {line["path"]: line["action"] for line in lines}


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    home = tmp_path_factory.mktemp("week")
    monday = night(
        home,
        {
            "steady.txt": NOTE,
            "touched.txt": "复诊",
            "edited.txt": "初诊",
            "mention.txt": f"见 {LOGIN} 的结果",
            "pack.zip": zipped({"inner.txt": f"见 {LOGIN} 的结果"}),
            f"{LOGIN}/path.txt": "无特殊",
            "leaves.txt": "出院",
            f"leaves_{LOGIN}.txt": "转院",
            "day=a/_SUCCESS": "",
            "day=a/part.txt": "正常",
            "day=b/_SUCCESS": "",
            "day=b/part.txt": "正常",
            "day=c/part.txt": "正常",
        },
    )
    status = (home / "in/edited.txt").stat()
    (home / "in/edited.txt").write_text("会诊", "utf-8")
    os.utime(home / "in/edited.txt", ns=(status.st_atime_ns, status.st_mtime_ns))
    (home / "in/touched.txt").touch()
    (home / "in/leaves.txt").unlink()
    (home / f"in/leaves_{LOGIN}.txt").unlink()
    tuesday = night(home, {"users.csv": f"USER_ID\n{LOGIN}\n", "again.txt": NOTE, "day=b/cut.json": "{"})
    (home / "in/day=b/cut.json").unlink()
    return monday, tuesday, night(home, {}, prune=True)


def test_only_what_is_new_changed_or_revealed_is_searched(week):
    _, tuesday, wednesday = week
    new_or_changed = {"users.csv", "again.txt", "day=b/cut.json", "edited.txt", "touched.txt"}
    assert tuesday.searched == new_or_changed | {"mention.txt", "pack.zip", f"{LOGIN}/path.txt"}
    assert wednesday.searched == set()


def test_the_same_bytes_are_not_written_again(week):
    monday, tuesday, _ = week
    assert all(tuesday.times[name] == monday.times[name] for name in ("steady.txt", "touched.txt", "day=a/_SUCCESS"))
    assert tuesday.files["edited.txt"].decode() == "会诊"


def test_an_identifier_learnt_later_leaves_every_earlier_delivery(week):
    monday, tuesday, _ = week
    assert LOGIN in monday.files["mention.txt"].decode()
    marks(f"见 ⟦{LOGIN}⟧ 的结果", unzipped(tuesday.files["pack.zip"])["inner.txt"].decode())
    assert not [name for name, content in tuesday.files.items() if LOGIN in name or shows(content, LOGIN)]
    assert LOGIN not in tuesday.report.model_dump_json()


def test_a_delivery_that_cannot_be_made_again_is_set_aside(week):
    _, tuesday, _ = week
    assert "source is gone" in tuesday.reason("leaves_[…].txt")
    assert len(read_files(tuesday.records / "held")) == 1


def test_outputs_without_a_source_are_reported_and_pruned(week):
    _, tuesday, wednesday = week
    assert tuesday.report.outputs_without_source == ["leaves.txt"] and "leaves.txt" in tuesday.files
    assert "leaves.txt" not in wednesday.files and wednesday.hints()["pruned"] == 1


def test_the_report_of_an_idle_night_still_covers_the_whole_output(week):
    report = week[2].report
    assert report.exit_status == 0 and report.documents_unchanged == report.documents_output == 11
    assert report.counts_by_kind["phone"] == 2


def test_the_manifest_lists_what_changed_for_the_recipient(week):
    monday, tuesday, wednesday = week
    assert manifest(monday) == dict.fromkeys(monday.files, "added")
    assert manifest(tuesday) == {
        **dict.fromkeys(tuesday.files.keys() - monday.files.keys(), "added"),
        **dict.fromkeys(["edited.txt", "mention.txt", "pack.zip"], "changed"),
        **dict.fromkeys([f"{LOGIN}/path.txt", f"leaves_{LOGIN}.txt", "day=b/_SUCCESS"], "withdrawn"),
    }
    assert manifest(wednesday) == {"leaves.txt": "withdrawn", "day=b/_SUCCESS": "added"}


def test_a_partition_is_marked_only_while_all_of_it_is_delivered(week):
    marked = [sorted(name for name in done.files if name.endswith("_SUCCESS")) for done in week]
    assert marked == [["day=a/_SUCCESS", "day=b/_SUCCESS"], ["day=a/_SUCCESS"], ["day=a/_SUCCESS", "day=b/_SUCCESS"]]


def test_a_change_of_settings_makes_deliveries_again(tmp_path):
    assert PHONE in night(tmp_path, {"n.txt": NOTE}, config=NO_TAGGER | {"identifiers": {"phone": "keep"}}).text(
        "n.txt"
    )
    marks(NOTE, night(tmp_path, {}).text("n.txt"))


def test_what_a_broken_run_learnt_and_delivered_is_not_lost(tmp_path, monkeypatch):
    """The run that learns the login delivers to another output, and the next dies before its report."""
    night(tmp_path, {"mention.txt": f"见 {LOGIN} 的结果"})
    (tmp_path / "users.csv").write_text(f"USER_ID\n{LOGIN}\n")
    anonymize(tmp_path / "users.csv", tmp_path / "other", config=NO_TAGGER)
    with monkeypatch.context() as patch, pytest.raises(RunFailed):
        patch.setattr(report_stage, "summarize", None)
        night(tmp_path, {"n.txt": NOTE})
    done = night(tmp_path, {})
    assert done.searched == set()
    assert manifest(done) == {"n.txt": "added", "mention.txt": "changed"}


def test_an_idle_night_reads_the_vault_only_if_another_run_added_to_it(tmp_path, monkeypatch):
    night(tmp_path, {"mention.txt": f"见 {LOGIN} 的结果", "n.txt": NOTE})
    with monkeypatch.context() as patch:
        patch.setattr(dictionary_stage, "read_shard", None)
        assert night(tmp_path, {}).report.documents_unchanged == 2
    (tmp_path / "users.csv").write_text(f"USER_ID\n{LOGIN}\n")
    anonymize(tmp_path / "users.csv", tmp_path / "other", config=NO_TAGGER)
    done = night(tmp_path, {})
    assert done.searched == {"mention.txt"} and LOGIN not in done.text("mention.txt")


def test_an_idle_night_withdraws_the_old_name_that_a_broken_run_left(tmp_path, monkeypatch):
    night(tmp_path, {f"{LOGIN}.txt": "无特殊"})
    with monkeypatch.context() as patch, pytest.raises(RunFailed):
        patch.setattr(deliver_stage, "withdraw", None)
        night(tmp_path, {"users.csv": f"USER_ID\n{LOGIN}\n"})
    assert len(read_files(tmp_path / "out")) == 3
    done = night(tmp_path, {})
    assert done.searched == set() and len(done.files) == 2 and f"{LOGIN}.txt" not in done.files


def test_an_untouched_delivery_keeps_its_name_from_a_new_file(tmp_path):
    config = NO_TAGGER | {"identifiers": {"phone": "redact"}}
    ((name, content),) = night(tmp_path, {"13800138001.txt": "初诊"}, config=config).files.items()
    done = night(tmp_path, {name: "复诊"}, config=config)
    assert done.searched == {name} and len(done.files) == 2 and done.files[name] == content


@pytest.mark.parametrize("stopped", [[], ["a.json"], ["a.json", "z.json"]])
def test_a_caller_may_ask_for_only_the_stopped_files(tmp_path, stopped):
    done = night(tmp_path, {"m.txt": "初诊", "n.txt": "复诊", **dict.fromkeys(stopped, "{")}, only_stopped=True)
    assert [entry.path for entry in done.report.files] == stopped and done.report.documents_output == 2


def test_an_input_that_looks_empty_prunes_nothing(tmp_path):
    night(tmp_path, {"n.txt": NOTE})
    with pytest.raises(WrongCall, match="only this one file"):
        anonymize(tmp_path / "in/n.txt", tmp_path / "out", prune=True)
    shutil.rmtree(tmp_path / "in")
    done = night(tmp_path, {}, prune=True)
    assert list(done.files) == ["n.txt"] and done.hints()["not_pruned"] == 1


def test_a_large_job_lists_its_files_in_shards(tmp_path, monkeypatch):
    monkeypatch.setattr(report_stage, "MOST_LINES", 80)
    done = night(tmp_path, {**{f"{number}.txt": NAME[0] for number in range(200)}, "cut.json": "{"})
    pages = (done.records / "runs" / done.report.run_id).glob("files-*.jsonl")
    assert sum(len(page.read_bytes().splitlines()) for page in pages) == done.report.documents_submitted == 201
    assert [entry.path for entry in done.report.files] == ["cut.json"] and done.hints()["lists_cut"]
    assert manifest(done) == dict.fromkeys(done.files, "added")
    assert manifest(night(tmp_path, {})) == {}
