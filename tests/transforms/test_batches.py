"""What recurs in a pack is worked out once, and must come out as it would alone."""

import gzip
import hashlib
import json
import pickle
import random
import re
from collections import Counter
from datetime import date

import pytest
from support import DOCTOR, NAME, NO_TAGGER, PHONE, context_for, read_document, read_files, run

from medveil.schemas.findings import ColumnFindings, Detector, Span
from medveil.schemas.kinds import Kind
from medveil.schemas.patients import Offsets
from medveil.schemas.report import Tally
from medveil.schemas.segments import Column, Field, Form
from medveil.schemas.sources import Part
from medveil.transforms.batches import Batch, unmatched
from medveil.transforms.detect.finder import Finder
from medveil.transforms.dictionary.entries import EntryCollector
from medveil.transforms.dictionary.matcher import Matcher
from medveil.transforms.pseudonyms.codes import Codes
from medveil.transforms.records import ledger
from medveil.transforms.records.folder import RecordsFolder
from medveil.transforms.replace.editor import Editor

KEY = bytes(32)
CONTEXT = context_for("a.json", **NO_TAGGER, quasi={"dates": "shift-per-patient"})
CHOICES = {
    "姓名": [NAME, DOCTOR, [NAME, NAME]],
    "phone": [PHONE, "12"],
    "visit_date": ["03/04/2021", "2021-04-03"],
    "discharge_date": ["13/04/2021", "04/13/2021", "03/04/2021"],
    "remark": [f"已通知{NAME}", "无", DOCTOR],
}


def documents():
    rng = random.Random(0)
    records = ({key: rng.choice(values) for key, values in CHOICES.items()} for _ in range(80))
    return [read_document("a.json", json.dumps(record)).columns for record in records]


def find(documents):
    finder, hints = Finder(CONTEXT.settings, CONTEXT.vocabulary), [Counter() for _ in documents]
    found = iter(
        finder.find((column, own) for columns, own in zip(documents, hints, strict=True) for column in columns)
    )
    return [([next(found) for _ in columns], own) for columns, own in zip(documents, hints, strict=True)]


def test_a_document_has_the_findings_and_hints_that_it_has_alone():
    together = find(documents())
    assert together == [find([columns])[0] for columns in documents()]
    assert any(hints for _, hints in together)


def test_documents_share_no_findings():
    columns = documents()[0]
    (first, _), (second, _) = find([columns, columns])
    for findings in first:
        findings.kind = Kind.KEEP
        findings.spans.clear()
    assert second == find([columns])[0][0]


def test_a_document_has_the_edits_and_counts_that_it_has_alone():
    pairs = [(columns, findings) for columns in documents() for findings, _ in find([columns])]
    collector, rng = EntryCollector(CONTEXT.settings), random.Random(1)
    for columns, findings in pairs:
        for column, found in zip(columns, findings, strict=True):
            collector.add(column, found)

    def editor():
        matcher = Matcher([collector.table()], CONTEXT.settings)
        return Editor(CONTEXT.settings, matcher, Codes(KEY, []), KEY, "zh", date(2025, 1, 1))

    shared = editor().for_pack(None)
    for columns, findings in pairs:
        tallies, holds_chinese, offsets = (Tally(), Tally()), rng.random() < 0.5, Offsets(rng.choice([0, -49, -98]))
        if rng.random() < 0.3:  # as a model may have it
            findings[-1] = ColumnFindings(spans={0: [Span(0, 1, Kind.CODE, Detector.MODEL, 0.5)]})
        edits = shared.edit(columns, findings, holds_chinese, tallies[0], offsets)
        assert edits == editor().edit(columns, findings, holds_chinese, tallies[1], offsets)
        assert (tallies[0].by_kind, tallies[0].hints) == (tallies[1].by_kind, tallies[1].hints)
        for own in edits:
            own.clear()


def test_a_match_depends_on_its_field():
    column, collector = Column(Field("PID", Form.CELL), ["7712045"], [1]), EntryCollector(CONTEXT.settings)
    collector.add(column, ColumnFindings(Kind.RECORD))
    matcher = Matcher([collector.table()], CONTEXT.settings)
    assert matcher.find(column.values, column.field)
    assert not matcher.find(column.values, Field("fee", Form.CELL))


def test_a_batch_survives_a_barrier():
    findings = ColumnFindings(Kind.NAME, Detector.POLICY, 0.5, {1: [Span(0, 1, Kind.ID, Detector.RULE, 0.9)]})
    batch = Batch([Part(("a.zip", "b.txt"), 3, layout=(1, 2), is_extracted=True), findings])
    again = pickle.loads(pickle.dumps(batch))
    assert (type(again), again) == (Batch, batch)


def test_long_batches_of_records_come_back_whole():
    rng = random.Random(3)
    makers = [
        lambda: Part((str(rng.random()),), rng.randrange(9), layout=rng.choice([None, (1, 2)])),
        lambda: Span(rng.randrange(9), 9, rng.choice(list(Kind)), Detector.RULE, 0.9),
        lambda: (rng.choice(makers[:2])(), makers[0](), ()),
        lambda: (makers[1](), [rng.random()]),
        lambda: ("ragged",) * rng.randrange(3),
        lambda: ("wide",) * 20,
        lambda: rng.choice(makers[:6])(),
    ]
    for make in makers:
        batch = Batch(make() for _ in range(40))
        again = pickle.loads(pickle.dumps(batch))
        assert (type(again), repr(again)) == (Batch, repr(batch))


def test_the_ledger_has_the_digest_of_what_was_delivered(tmp_path):
    note = f"姓名：{NAME}\n".encode()
    result = run(tmp_path, {"a.txt": note, "b.txt.gz": gzip.compress(note), "c.txt": note * 9000}, config=NO_TAGGER)
    records = RecordsFolder(str(result.records))
    deliveries = [one for path in records.shards("ledger") for one in ledger.read_deliveries(records, path)]
    digests = {name: hashlib.sha256(content).digest() for name, content in read_files(result.output).items()}
    assert len(digests) == 3
    assert {one.path: one.sha256 for one in deliveries} == digests


@pytest.mark.parametrize("odd", ["", "\ud800"])
def test_many_texts_are_told_apart_as_few_are(odd):
    texts = [random.Random(seed).choice(["12.5", "１２.５", "12.5 mg", "", NAME, odd]) for seed in range(1500)]
    match = re.compile(r"\d+\.\d").fullmatch
    assert unmatched(match, texts, r"^\d+\.\d$") == [at for at, text in enumerate(texts) if not match(text)]


def entries_of(kind, values):
    collector = EntryCollector(CONTEXT.settings)
    collector.add(Column(Field(), values, [1] * len(values)), ColumnFindings(kind))
    return collector.table()


def test_a_large_dictionary_matches_as_small_ones_do():
    rng = random.Random(2)
    codes = ["".join(rng.choices("AB0123-", k=rng.randint(4, 12))) for _ in range(3000)]
    tables = [entries_of(Kind.RECORD, codes[:2000]), entries_of(Kind.INSURANCE, codes[1000:])]
    pieces = [table.slice(start, 500) for table in tables for start in range(0, len(table), 500)]
    texts = [f"病人{code}，另见{code}" for code in codes]
    found = Matcher(pieces, CONTEXT.settings).find(texts, Field())
    assert len(found) > 1000
    for dictionary in (tables, [tables[1], *pieces[:4]], [tables[0], *pieces[4:]]):
        assert Matcher(dictionary, CONTEXT.settings).find(texts, Field()) == found


def test_a_large_dictionary_crosses_a_barrier_at_its_own_size():
    table = entries_of(Kind.RECORD, [f"P{number:08}" for number in range(100_000)])
    assert len(pickle.dumps(table)) < 1.2 * table.nbytes
