import base64
import json
from urllib.parse import quote

import pytest
from support import NAME, edits_replacing, read_document

WRAPPINGS = {
    "UTF-16 in base64": lambda name: base64.b64encode(f"<病历><姓名>{name}</姓名></病历>".encode("utf-16-le")).decode(),
    "GBK in a URL": lambda name: f"view.aspx?xm={quote(name, encoding='gbk')}&n=1",
}


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
def test_a_name_is_found_and_wrapped_again(wrap):
    document = read_document("a.json", json.dumps({"x": wrap(NAME)}))
    assert json.loads(document.write(edits_replacing(document, NAME, "化名-1")).content) == {"x": wrap("化名-1")}
