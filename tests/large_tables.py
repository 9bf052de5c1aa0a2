"""Varied tables, and the comparison of a file's stretches with the file read whole."""

import io
from collections import Counter

from support import DOCTOR, ID, NAME, PHONE, context_for, edits_replacing

from medveil.transforms.formats.registry import find_format

VALUES = {
    "姓名": [NAME, DOCTOR, "不详"],
    "name": ["Alma Whitlock", "Aspirin"],
    "性别": ["男", "女"],
    "年龄": ["45", "93"],
    "联系电话": [PHONE],
    "身份证号": [ID],
    "住院号": ["ZY7712045", "0077120"],
    "项目": ["肌酐", "肌酐", "姓名", "电话"],
    "结果": ["5.6", "<0.5", "&lt;3", NAME, "a < b"],
    "甲栏": ["一般", "男", "护士"],
    "日期": ["2023-04-18"],
}
ODD_ROWS = [
    ["合计", "12"],
    [f"制表人：{DOCTOR}"],
    ["制表人", DOCTOR],
    ["姓名：", NAME, "电话：", PHONE],
    ["二病区"],
    [],
]


def _section(rng):
    names = rng.sample(list(VALUES), rng.randint(1, 6))
    above = rng.choice([[], [["检验明细"]], [["患者", "", "联系人"]]])
    body = [[rng.choice(VALUES[name]) for name in names] for _ in range(rng.randint(5, 90))]
    if rng.random() < 0.1:
        return [[name, *rng.choices(VALUES[name], k=3)] for name in names * 12]
    return [*above, *[names] * (rng.random() < 0.85), *body, *rng.sample(ODD_ROWS, rng.randint(0, 2))]


def random_rows(rng):
    return [row for _ in range(rng.randint(1, 3)) for row in _section(rng)]


def cells_of(documents):
    cells = Counter()
    for column in (column for document in documents for column in document.columns):
        cells.update({(column.field, value): count for value, count in zip(column.values, column.counts, strict=True)})
    return cells


def stretches_of(name, content, context=None):
    return list(find_format(name, content).split(io.BytesIO(content), len(content), context or context_for(name)))


def compare_with_whole(name, content):
    """Return the number of stretches."""
    own, context, stretches = find_format(name, content), context_for(name), stretches_of(name, content)
    whole = own.read(content, context)
    parts = [own.read(content[at : at + size], context, layout) for at, size, layout, _ in stretches]
    assert cells_of(parts) == cells_of([whole])
    first, *others = (one.write(edits_replacing(one, NAME, "")).content for one in (whole, *parts))
    assert b"".join(others) == first
    for part, written in zip(parts, others, strict=True):
        assert own.read(written, context, part.layout).structure == part.structure
    return len(stretches)
