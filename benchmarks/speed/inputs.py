"""Invented inputs for the speed benchmark. Each function fills a folder, and is seeded."""

import csv
import random
import re
from datetime import datetime, timedelta
from pathlib import Path

from medveil.transforms.fields import lexicon

ROOT = Path(__file__).parents[2]
_SURNAMES, _GIVEN = sorted(lexicon.SURNAMES)[::4], sorted(lexicon.GIVEN_CHARACTERS)
_TESTS = {
    "血红蛋白": "g/L",
    "肌酐": "μmol/L",
    "血钠": "mmol/L",
    "C反应蛋白": "mg/L",
    "白蛋白": "g/L",
    "血小板": "10^9/L",
}
_MARK = re.compile(r"⟦(\w+)\|(.*?)⟧", re.S)


def name(chance: random.Random) -> str:
    return chance.choice(_SURNAMES) + "".join(chance.choices(_GIVEN, k=chance.randint(1, 2)))


def notes(folder: Path, count: int) -> None:
    """Each is two of the studied Chinese notes, with new people in them."""
    chance = random.Random(1)
    marked = re.split(r"(?m)^===.*\n", (ROOT / "benchmarks/studied/zh.txt").read_text("utf-8"))[1:]
    for number in range(count):
        text = _MARK.sub(
            lambda mark: name(chance) if mark[1] in ("name", "staff") else mark[2], "".join(chance.sample(marked, 2))
        )
        (folder / f"{number}.txt").write_text(text, "utf-8")


def files(folder: Path, count: int) -> None:
    """A line or two each, a thousand to a folder."""
    chance = random.Random(2)
    for number in range(count):
        path = folder / f"batch{number // 1000}" / f"{number}.txt"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"姓名：{name(chance)}\n住院号：{60_000_000 + number}\n今日一般情况可。\n", "utf-8")


def table(folder: Path, count: int) -> None:
    """Laboratory results, twelve a patient, in three draws with a time each."""
    chance = random.Random(3)
    doctors = [name(chance) for _ in range(200)]
    with open(folder / "labs.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["病案号", "患者姓名", "手机号", "医保卡号", "开单医生", "采样时间", "项目名称", "结果", "单位", "备注"]
        )
        for row in range(count):
            if row % 12 == 0:
                person, phone, card = name(chance), chance.randrange(135 * 10**8, 139 * 10**8), chance.randrange(10**9)
            if row % 4 == 0:
                doctor, drawn = chance.choice(doctors), datetime(2023, 1, 1) + timedelta(0, chance.randrange(6 * 10**7))
            test = chance.choice(list(_TESTS))
            remark = chance.choices(["", "已复核", f"危急值，已告知{person}家属"], [95, 4, 1])[0]
            patient = [3_000_000 + row // 12, person, phone, f"Y{card:09}"]
            writer.writerow(
                [*patient, doctor, drawn, test, round(chance.lognormvariate(4, 1), 1), _TESTS[test], remark]
            )


def workbook(folder: Path, count: int) -> None:
    """The same table, with numbers and dates stored as such."""
    import xlsxwriter

    table(folder, count)
    with open(folder / "labs.csv", encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        with xlsxwriter.Workbook(folder / "labs.xlsx", {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, next(rows))
            for number, (key, *people, drawn, test, result, unit, remark) in enumerate(rows, 1):
                sheet.write_row(
                    number, 0, [int(key), *people, datetime.fromisoformat(drawn), test, float(result), unit, remark]
                )
    (folder / "labs.csv").unlink()


def dicom(folder: Path, count: int) -> None:
    """Series of 80 slices of 512 × 512, with the header of pydicom's sample CT."""
    import pydicom.data

    image = pydicom.dcmread(pydicom.data.get_testdata_file("CT_small.dcm", download=False))
    image.Rows = image.Columns = 512
    image.PixelData = random.Random(4).randbytes(2 * 512**2)
    for number in range(count):
        series, place = divmod(number, 80)
        image.PatientName, image.PatientID = f"Varga^Test{series}", f"{7_000_000 + series}"
        image.StudyInstanceUID, image.SeriesInstanceUID = f"2.999.1.{series}", f"2.999.2.{series}"
        image.SOPInstanceUID = image.file_meta.MediaStorageSOPInstanceUID = f"2.999.3.{series}.{place}"
        image.InstanceNumber, image.SliceLocation = place, -2.5 * place
        image.ImagePositionPatient = [-158.1, -179.0, -2.5 * place]
        image.save_as(folder / f"{number}.dcm")
