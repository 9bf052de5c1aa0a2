"""Chinese numerals, as dates and ages use them."""

DIGITS = "〇一二三四五六七八九"
NUMERAL = "[〇零○ΟО一二三四五六七八九十廿卅壹贰叁肆伍陆柒捌玖拾]"
_EVERYDAY = str.maketrans("壹贰叁肆伍陆柒捌玖拾", "一二三四五六七八九十")
_VALUES = {**{digit: value for value, digit in enumerate(DIGITS)}, **dict.fromkeys("零○ΟОO", 0), "两": 2, "元": 1}


def read_number(text: str) -> int:
    """Read 2023, 二〇二三, 二十三 or 一百零二."""
    if text.isdecimal():
        return int(text)
    text = text.translate(_EVERYDAY).replace("廿", "二十").replace("卅", "三十")
    for mark, scale in (("百", 100), ("十", 10)):
        if mark in text:
            before, _, after = text.partition(mark)
            return (read_number(before) if before else 1) * scale + (read_number(after) if after else 0)
    return int("".join(str(_VALUES[digit]) for digit in text))


def spell_number(number: int) -> str:
    """Spell a number under 100 as it is said, and a year digit by digit."""
    if number >= 100:
        return "".join(DIGITS[int(digit)] for digit in str(number))
    tens, ones = divmod(number, 10)
    return (DIGITS[tens] if tens > 1 else "") + ("十" if tens else "") + (DIGITS[ones] if ones or not tens else "")
