"""These need the `transformers` extra and a download: `make test-transformers`."""

import importlib.util

import pytest
from support import marks, run

from medveil.schemas.errors import RunFailed, WrongCall

HAS_EXTRA = bool(importlib.util.find_spec("transformers"))
needs_extra = pytest.mark.skipif(not HAS_EXTRA, reason="the transformers extra is not installed")


@needs_extra
def test_a_named_model_takes_the_taggers_place(tmp_path):
    text = "The wound is clean and dry. " * 150 + "Yesterday ⟦Imre Halloran⟧ drove her to ⟦Eldon⟧."
    done = run(tmp_path, {"n.txt": text}, config={"tagger": {"model": "dslim/bert-base-NER"}})
    assert [found[:4] for found in marks(text, done.text("n.txt"))] == ["NAME", "ADDR"]


@needs_extra
def test_a_folder_without_a_model_delivers_nothing(tmp_path):
    with pytest.raises(RunFailed, match="cannot be loaded"):
        run(tmp_path, {"n.txt": "Seen today."}, config={"tagger": {"model": str(tmp_path)}})
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.skipif(HAS_EXTRA, reason="the transformers extra is installed")
def test_without_the_extra_the_call_is_refused(tmp_path):
    with pytest.raises(WrongCall, match=r"\[transformers\]"):
        run(tmp_path, {}, config={"tagger": {"model": "dslim/bert-base-NER"}})
