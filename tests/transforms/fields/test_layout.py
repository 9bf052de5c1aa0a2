"""Tables as people really make them, through the whole job."""

import json
from datetime import date

import pytest
from support import ID, NAME, NO_TAGGER, PHONE, context_for, marks, read_document, run

from medveil.transforms.fields.grid import Grid
from medveil.transforms.fields.layout import lay_out

TABLES = {
    "title.csv": f"住院名单,,\n,,\n姓名,电话,血钾\n⟦{NAME}⟧,⟦{PHONE}⟧,4.10\n合计,,1\n",
    "two_headers.csv": "患者,,检验\n姓名,住院号,结果\n⟦鲁小满⟧,⟦Z220418⟧,7.7\n",
    "keys_then_words.csv": "PTT_NM,INHOS_NO\n患者姓名,住院号\n⟦路见青⟧,⟦Z220419⟧\n",
    "headless.csv": f"⟦盛国栋⟧,⟦{ID}⟧,肺炎\n⟦包玉梅⟧,⟦420106198803127715⟧,胃炎\n",
    "stacked.csv": "姓名,血钠\n⟦樊志远⟧,139\n\n项目,就诊号,费用\n胸片,⟦V8800213⟧,120\n",
    "counts_below.csv": "住院号,姓名,结果\n⟦Z220430⟧,⟦樊志高⟧,1\n\nWBC,PLT,ZYH\n5.6,256000,⟦Z220431⟧\n",
    "gap_in_people.csv": "last_name,role\n⟦Okafor⟧,clerk\n\n⟦Tull⟧,Nurse\n⟦Vance⟧,Baker\n",
    "form.csv": f"姓名,⟦栾晓东⟧,性别,男\n住院号,⟦Z220420⟧,联系电话,⟦{PHONE}⟧\n诊断,肺炎,体温,38.2\n",
    "form_of_two.csv": "Patient name,⟦Imre Halloran⟧\nMRN,⟦H5520917⟧\nPotassium,4.1\n",
    "transposed.csv": "姓名,⟦齐文秀⟧,⟦骆建平⟧\n住院号,⟦Z220421⟧,⟦Z220422⟧\n血糖,5.1,6.2\n",
    "items.csv": "ITM_NM,ITM_VLU\n姓名,⟦巩丽娜⟧\n体温,36.5\n住院号,⟦Z220423⟧\n",
    "label_as_value.csv": "姓名,随访方式,血小板\n⟦柯永强⟧,电话,2560000\n⟦梅秀芝⟧,电话,1980000\n",
    "footer.csv": "序号,项目,数量\n1,纱布,3\n制表人：,⟦房立新⟧,\n",
    "pivot.csv": "姓名,⟪2024-03-01⟫,⟪2024-03-02⟫\n⟦汤桂兰⟧,5.6,6.1\n",
    "lists.csv": f"家属姓名,电话\n⟦舒小琴⟧、⟦甘志强⟧,⟦{PHONE}⟧/⟦0571-88123456⟧\n⟦毕春生⟧(儿子),无\n",
    "wrapped_numbers.csv": f"身份证号,住院号\n'⟦{ID}⟧,⟪220418⟫.0\n",
    "odd_numbers.csv": '电话\n"⟦13,605,718,842⟧"\n⟦136_057_188_43⟧\n',
    "cases.csv": "字段,病例1,病例2\n姓名,⟦巫建国⟧,⟦辜淑芬⟧\n"
    "入院日期,⟪20240301⟫,⟪20240302⟫\n年龄,⟪94⟫,⟪92⟫\n血钾,4.1,3.12\n",
    "headless_people.csv": "⟪8810231⟫,⟦佘永强⟧,男,⟪93⟫,256000\n⟪8810232⟫,⟦冼桂花⟧,女,67,198000\n",
    "other_keys.csv": "姓名,setl_id,concept_id,atddr_name\n⟦欧阳 娜⟧,⟪100334567891⟫,3004249,⟦訾戈⟧\n",
    "combined.csv": "姓名/性别/年龄,联系人\n⟦蔺国庆⟧/男/⟪93⟫,⟦郗玉珍⟧ 女儿\n",
    "catalogue.csv": "药品名称,医保编码,收费项目编号,结果\n阿莫西林,XJ01CAA040E001010100372,250101015,13800000000\n",
    "years.csv": "dob,visit_date\n⟪03/14/29⟫,⟪18-3月 -24⟫ 10.22.01\n",
    "sql.txt": "+---------+\n| mrn     |\n+---------+\n| ⟪5900123⟫ |\n+---------+\n",
    "wrapped.json": '{"mrn": {"$numberLong": "⟪4412778⟫"}, "admitDate": ⟪[2024, 3, 18]⟫,'
    ' "⟪8810231⟫": {"type": "phone", "value": "⟦62881201⟧"}}',
    "surnames.csv": "last_name,k\n⟦Street⟧,4.1\n⟦Null⟧,3.9\n⟦Okafor⟧,4.4\n⟦Tull⟧,4.0\n⟦Na⟧,3.8\nNA,3.7\n",
    "aligned.txt": "Census\nMRN      NAME         AGE  K\n-------  ----\n⟪7710291⟫  ⟦BAKER,JUNE⟧   ⟪94⟫   4.1\n\nend",
    "boxed.txt": "┌───┬───┐\n│住院号│血小板│\n├───┼───┤\n│⟪661029⟫│215│\n└───┴───┘",
    "editor.xml": '<r><Ctrl Name="住院号"><Content_Text>⟪3355774⟫</Content_Text></Ctrl><row>'
    '<Cell ColumnName="住院号">⟪3355771⟫</Cell></row><f name="MRN"><value><text>⟪3355775⟫</text></value></f></r>',
    "durations.csv": "凝血酶原时间,采样时间\n12.5,⟪2024-03-18⟫ 08:30\n3.18,08:30\n",
    "herbs.csv": "甲,乙\n黄芪,15\n白芍,10\n陈皮,6\n杜仲,9\n",
    "table.md": f"| 姓名 | 电话 |\n|:--|--:|\n| ⟦屈海波⟧ | ⟦{PHONE}⟧ |\n\n| 项目 | 内容 |\n|---|---|\n| 病案号 "
    "| ⟦B7700218⟧ |\n",
    "saved_as_text.txt": "姓名\t病案号\t结果\n⟦卓玉珍⟧\t⟪7700219⟫\t阴性\n",
}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    return run(tmp_path_factory.mktemp("layout"), TABLES, config=NO_TAGGER)


@pytest.mark.parametrize("name", TABLES)
def test_only_identifiers_change(done, name):
    marks(TABLES[name], done.text(name))


def test_a_date_that_is_split_over_columns_keeps_only_its_year(tmp_path):
    files = {
        "t.csv": "入院年,入院月,入院日,出生年,随访月\n2024,3,18,1929,6\n",
        "t.json": '{"year": 2024, "month": 3, "day": 18}',
    }
    done = run(tmp_path, files, config=NO_TAGGER)
    marks("入院年,入院月,入院日,出生年,随访月\n2024,,,⟪1929⟫,6\n", done.text("t.csv"))
    assert 49 <= (date(2024, 3, 18) - date(**json.loads(done.text("t.json")))).days <= 315


def test_a_number_in_boxes_is_emptied():
    (boxes,) = [
        column for column in read_document("f.csv", f"身份证号,{','.join(ID)}\n").columns if "3" in column.values
    ]
    assert boxes.field.kind == "blank" and sum(boxes.counts) == 18


def test_a_stretch_under_a_header_is_not_taken_for_a_table_on_its_side():
    rows = [
        ["随访方式", "血小板", "白细胞", "姓名"],
        ["电话", "2560000", "5100000", ""],
        ["邮箱", "1980000", "4800000", ""],
    ]

    def grid(rows):
        return Grid.of_cells([(at, *cell) for at, row in enumerate(rows) for cell in enumerate(row) if cell[1]])

    vocabulary = context_for("a.csv").vocabulary
    whole = lay_out(grid(rows), vocabulary)
    assert lay_out(grid(rows[1:]), vocabulary, header=whole.header).cell_fields() == whole.cell_fields()[4:]
