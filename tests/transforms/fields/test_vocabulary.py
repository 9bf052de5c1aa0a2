import random
import re

import pytest
from support import context_for

from medveil.schemas.segments import Field
from medveil.transforms.fields import labels_zh

VOCABULARY = context_for("x").vocabulary
NAMES = {
    "name": "姓名|患者 姓名|联系人姓名|PTT_NM|SLF_NM|CTCT_PSN_NM|BRXM|patientName|PATIENTNAME|last_name|Surname"
    "|姓名 Name|*姓名：",
    "staff": "主治医师|责任護士|ATD_DCT_NM|RCD_STFF_NM|DCT_SGNT|Attending Physician|审核人|createdBy",
    "id": "身份证号|身分證字號|ID_CRD_NO|SFZH|SSN|passport no.|Driver's License",
    "phone": "联系电话1|聯絡電話|CTCT_TEL_NO|LXDH|Mobile|phone_number|Phone/Fax",
    "email": "电子邮箱|E-mail|emailAddress",
    "address": "现住址|户籍地址(详细)|CURR_ADDR|HOME_ADDR_VLG|address_1|City|出生地",
    "org": "工作单位|MDC_ORG_NM|WRK_UNT_NM|Employer|转入医院",
    "record": "病案号|PID|MRN|person_id|person_source_value|RCD_NO|Accession #|患者ID|标本编号",
    "admission": "住院号|INHOS_NO|ZYH|hadm_id",
    "visit": "门诊号|VST_UNQ_ID|OTPT_EMG_NO|RGST_NO|visit_occurrence_id|encounterId",
    "code": "USER_ID|ATD_DCT_CD|DTY_NUS_CD|MDC_ORG_CD|PRM_KEY|工号|车牌号|IP Address|provider_id",
    "insurance": "医保卡号|Member ID|Policy No",
    "card": "银行卡号|Credit Card Number",
    "date": "入院日期|出生年月|birth_datetime|DOB|Date of Admission|CSRQ|year_of_birth",
    "age": "年龄(岁)|Age|age_years",
    "postal": "邮编|ZIP Code|postalCode",
    "text": "ID_CRD_CGY_CD|CTCT_TEL_TP_CD|ADDR_FLG|证件类型|与患者关系|药品名称|gender_concept_id|drug_name|批号"
    "|Gestational Age",
}


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind, names in NAMES.items() for name in names.split("|")])
def test_field_names(kind, name):
    assert VOCABULARY.label(name).kind == kind


@pytest.mark.parametrize(
    "name", ["血小板", "valid", "mono", "Hemoglobin", "dosage", "淀粉酶", "uric_acid", "市第一医院"]
)
def test_names_that_say_nothing(name):
    assert VOCABULARY.label(name) is None


@pytest.mark.parametrize(
    ("field", "kind"),
    [
        (Field("name"), None),
        (Field("name", beside_person=True), "name"),
        (Field("name", parent="patients"), "name"),
        (Field("name", parent="drug", beside_person=True), "text"),
        (Field("name", parent="doctor"), "staff"),
        (Field("value", parent="姓名"), "name"),
        (Field("line", parent="address"), "address"),
        (Field("state", parent="address"), "text"),
    ],
)
def test_a_name_that_depends_on_its_company(field, kind):
    label = VOCABULARY.of_field(field)
    assert (label and label.kind) == kind


def test_the_policy_outranks_built_in_names_in_any_spelling():
    vocabulary = context_for("x", policy={"fields": {"Trial No": "record"}, "skip_fields": ["主治医师"]}).vocabulary
    assert vocabulary.label("TRIAL_NO").kind == "record"
    assert vocabulary.label("主治 医师").kind == "keep"


def test_a_chinese_name_gets_the_first_rule_that_matches_its_end():
    """The vocabulary tries only the rules that spell the ending out, which a wildcard in one would break."""
    rng, words = random.Random(0), re.findall("[一-鿿]+", " ".join(pattern for pattern, _ in labels_zh.RULES))
    assert not any(re.search(r"\.|\\[wSD]|\[\^|\w-\w", pattern) for pattern, _ in labels_zh.RULES)
    for _ in range(2000):
        name = "".join(rng.choices([*words, "覃"], k=rng.randint(1, 3)))[-rng.randint(1, 8) :]
        first = next((label for pattern, label in labels_zh.RULES if re.search(f"(?:{pattern})$", name)), None)
        assert VOCABULARY.label(name) == first
