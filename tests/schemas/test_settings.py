import pytest

from medveil.schemas.errors import WrongCall
from medveil.schemas.settings import load_settings


def test_the_file_overrides_its_profile(tmp_path):
    path = tmp_path / "settings.toml"
    path.write_text('profile = "direct-only"\n[quasi]\nages = "band"', "utf-8-sig")
    quasi = load_settings(path).quasi
    assert (quasi.dates, quasi.ages, quasi.postal) == ("keep", "band", "keep")
    assert load_settings(path, "safe-harbor").quasi.dates == "year"


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"identifiers": {"phoen": "mask"}}, "Did you mean phone?"),
        ({"quasy": {}}, "Did you mean quasi?"),
        ({"identifiers": {"name": "hide"}}, "'mask'"),
        ({"policy": {"patterns": {"(": "record"}}}, "not a regular expression"),
        ({"policy": {"encoding": "klingon"}}, "not the name of an encoding"),
        ({"policy": {"allow_values": [""]}}, "allow_values"),
        ({"profile": "strict"}, "safe-harbor"),
        ({"quasi": 3}, "quasi"),
    ],
)
def test_a_wrong_setting_is_named(config, words):
    with pytest.raises(WrongCall) as caught:
        load_settings(config)
    assert words in str(caught.value)


def test_an_error_does_not_quote_a_listed_value():
    with pytest.raises(WrongCall, match="deny_values") as caught:
        load_settings({"policy": {"deny_values": {"顾秋萍": "date"}}})
    assert "顾秋萍" not in str(caught.value)


@pytest.mark.parametrize(("content", "words"), [(b"[quasi", "not valid TOML"), ("# 注释".encode("gbk"), "not UTF-8")])
def test_a_broken_file_is_refused(tmp_path, content, words):
    (tmp_path / "s.toml").write_bytes(content)
    with pytest.raises(WrongCall, match=words):
        load_settings(tmp_path / "s.toml")
