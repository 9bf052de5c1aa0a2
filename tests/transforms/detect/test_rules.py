"""Rules and labels alone, with the tagger off. ⟦kind|text⟧ marks what must be found, and nothing else may be."""

from collections import Counter

import pytest
from support import ID, PHONE, context_for

from medveil.schemas.segments import Column, Field, Form, apply_edits
from medveil.transforms.detect.finder import Finder

FOUND = [
    "姓名：⟦name|顾秋萍⟧性别：女",
    "姓　名：⟦name|陆  川⟧　科室：内科",
    "**患者姓名**：⟦name|热依拉·阿不都⟧",
    "助手：⟦staff|温启航⟧、⟦staff|戈雅琴⟧",
    "主治醫師：⟦staff|陳志明⟧ 病歷號：⟦record|00881234⟧",
    "Patient: ⟦name|HALLORAN, IMRE J⟧   MRN ⟦record|5520917⟧",
    "Attending: Dr. ⟦staff|Edda van Tull⟧, MD",
    '"patient_name": "⟦name|imre halloran⟧"',
    "F=[引用值:住院号]T=[文本][<isele 0>⟦admission|Z220418⟧<isele 1>]",
    f"核对⟦id|{ID}⟧无误，另一张⟦id|{ID[:-1]}9⟧有误",
    "证件⟦id|330102 19711108 4523⟧",
    f"请拨⟦phone|{PHONE}⟧或⟦phone|０５７１－８８１２３４５６⟧",
    "call ⟦phone|(573) 555-0119 x204⟧ or ⟦phone|+44 20 7946 0018⟧",
    "他手机⟦phone|幺三六零五七一八八四二⟧",
    "住院号为⟦admission|0022 0418⟧，病理号⟦record|B24-0117⟧、⟦record|B24-0118⟧",
    "Member ID: ⟦insurance|XJH 884 201 337⟧",
    "卡⟦card|6222 0212 3456 7890 128⟧",
    "写信到⟦email|a.b+c@mail.example.org⟧。",
    "车⟦code|浙A·7K219⟧，微信号⟦code|qiuping_71⟧",
    "see ⟦code|https://portal.example.org/p/7?x=1⟧. From ⟦code|10.20.30.40⟧",
    "现住址：⟦address|杭州市上城区望江路12号3幢⟧电话：无",
    "lives at ⟦address|41 Alder Lane, Apt 2, Eldon, MO 65026⟧.",
    "工作单位：⟦org|钱塘第二纺织厂⟧，邮编⟦postal|310002⟧",
    "⟦date|二〇二三年九月六日⟧及⟦date|11月9号⟧，周四⟦date|1月9日⟧",
    "⟦date|２０２１年６月２３日⟧手术，⟦date|2023年4月⟧复发",
    "seen ⟦date|8/14⟧, again on ⟦date|May 30th⟧ and ⟦date|14-JAN-2024⟧, last in ⟦date|March⟧",
    "⟦date|2024-03-18⟧T09:30:00Z ⟦date|18.03.2024⟧ ⟦date|3/4/24⟧ ⟦date|20240318⟧0930",
    "⟦age|93⟧岁，⟦age|九十六⟧岁，生于⟦date|1931⟧年",
    "a ⟦age|94⟧-year-old, aged ⟦age|91⟧",
]
UNTOUCHED = [
    "姓名：不详　电话：无　身份证号：01　工作单位：退休　出生地：浙江省杭州市",
    "患者：神志清楚。家属：表示理解。转入医院：当地医院",
    "血压130/80mmHg，肌力4/5级，淋巴结3/15，约1/3，3-5天，10-15mg，血小板256000/μL",
    "批号20230611，国药准字H20051234，版本日期：2021-03-01，ICD编码I10.x05",
    "病程3月余，术后6月复查，凝血酶原时间：12.5，HBV DNA 12000000 IU/mL",
    "pain 7/10, strength 5/5, 1/2 tab, 2/6 systolic murmur, BiPAP 12/8, Apgars 8/9/10, vision 20/20",
    "Subject: Friday. Patient: Alert and oriented. She may be 2 weeks late. NCT01234567, rs1801133",
    "http://loinc.org and http://hl7.org/fhir/sid/icd-10, gestational age 39 weeks",
]


@pytest.fixture(scope="module")
def finder():
    context = context_for("x", tagger={"model": "off"})
    return Finder(context.settings, context.vocabulary)


def marked_by(finder, text):
    (findings,) = finder.find([(Column(Field(), [text], [1]), Counter())])
    spans = findings.spans.get(0, [])
    return apply_edits(text, [(span.start, span.end, f"⟦{span.kind}|{text[span.start : span.end]}⟧") for span in spans])


@pytest.mark.parametrize("marked", FOUND + UNTOUCHED)
def test_text(finder, marked):
    text = "".join(piece.rpartition("|")[2] for piece in marked.replace("⟧", "⟦").split("⟦"))
    assert marked_by(finder, text) == marked


def test_names_of_files(finder):
    names = ["HALLORAN_I_5520917", "Hepatitis_B_results", "patient_77", "IM000001"]
    (findings,) = finder.find([(Column(Field(form=Form.PATH), names, [1] * 4), Counter())])
    found = [names[index][span.start : span.end] for index, spans in sorted(findings.spans.items()) for span in spans]
    assert found == ["HALLORAN_I", "5520917", "77"]
