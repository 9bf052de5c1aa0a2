"""Chinese field names. The first rule that matches the end of a name decides."""

from medveil.schemas.kinds import Kind
from medveil.transforms.fields.labels import Label

PATIENT_ROLES = (
    "患者|病人|病患|患儿|产妇|孕妇|新生儿|受检者|受检人|被检者|体检人|就诊人|受试者|参保人|被保险人|投保人|受益人"
    "|联系人|联络人|监护人"
    "|家属|陪护人?|陪同人|陪诊人|代理人|代办人|委托人|授权人|陈述者|陈述人|供史者|供史人|叙述者|配偶|父亲|母亲|丈夫"
    "|妻子|户主|死者"
    "|供者|献血者|收件人|持卡人|申请人|客户|居民|亲属|法定代表人"
)
STAFF_ROLES = (
    "医师|医生|大夫|护士长?|护师|技师|药师|麻醉师|治疗师|营养师|助产士|麻醉者|收款员|术者|主刀|[一二三]助|助手"
    "|科主任|专家|质控员"
    "|编码员|收费员|操作员"
    "|(?:记录|审核|报告|检验|检查|操作|录入|制表|填表|填报|经办|复核|核对|校对|采样|采集|送检|接收|执行|开单|签发"
    "|负责|登记|创建|修改|更新"
    "|随访|调配|发药|交班|接班|主持|评估|打印|接生|接种|调查|审批|书写|处理|整理|谈话)(?:人员|人|者|员)"
)
_NUMBER = "(?:号码?|编号|编码|代码|流水号|序号|id|no)"
_PLACE = "(?:就[诊医]|转[入出诊往]|所[在属]|送检|申请|检查|治疗|接[收种]|[首确]诊|来源|报告|定点|出生|分娩|手术|^)"

RULES: list[tuple[str, Label]] = [
    # What describes an identifier is none.
    (
        "类型|类别|种类|标志|标识符?类型|状态|性质|关系|级别|等级|职称|职务|意见|次数|天数|人数|时长|原因",
        Label(Kind.TEXT),
    ),
    (
        "(?:类型|类别|关系|性别|民族|国籍|职业|科室|病区|诊断|疾病|手术|药品|药物|项目|状态|方式)(?:代码|编码|编号"
        "|名称)"
        "|诊断|科室|科别|民族|职业|药名|药品|药物|饮片|通用名|商品名|穴位|(?:^|检验|检查|收费)项目|^单位",
        Label(Kind.TEXT, holds_terms=True),
    ),
    (
        "医保(?:目录|项目|药品|耗材)(?:编码|代码)|批号|批准文号|版本号?|型号|床位?号|房间号|病室号|^序号|^行号",
        Label(Kind.TEXT),
    ),
    ("医保(?:编码|代码)", Label(Kind.INSURANCE, weak=True, needs_person=True)),  # or a drug's, in a catalogue
    ("出生月份?", Label(Kind.MONTH)),
    ("(?:版本|发布|修订)(?:日期|时间)", Label(Kind.TEXT)),
    (
        f"(?:身份证|身分证|证件|护照|驾驶证|驾照|军官证|居留证|通行证|出生证|出生医学证明|残疾证)件?字?{_NUMBER}?",
        Label(Kind.ID),
    ),
    ("身份号码?|统一编号", Label(Kind.ID)),
    ("(?:电话|手机|座机|传真|固话|宅电|分机|热线|短号|内线)(?:号码?)?|联系方式|联系号码|联络方式", Label(Kind.PHONE)),
    ("(?:邮箱|电子邮件|电邮|电子信箱)(?:地址|号)?", Label(Kind.EMAIL)),
    ("邮编|邮政编码|邮递区号", Label(Kind.POSTAL)),
    (
        f"(?:医保|社保|社会保障|医疗保险|保险|新农合|农合|参保|医疗证|健保|保单)[卡证]?(?:个人)?{_NUMBER}",
        Label(Kind.INSURANCE),
    ),
    ("(?:医保|社保|健保)卡", Label(Kind.INSURANCE)),
    (f"(?:银行卡|信用卡|储蓄卡|借记卡)卡?{_NUMBER}?|(?:银行|收款|退款|付款)[账帐][号户]号?", Label(Kind.CARD)),
    (f"(?:住院|入院)(?:登记)?{_NUMBER}", Label(Kind.ADMISSION)),
    (f"(?:门诊|急诊|就诊|挂号|诊疗|预约)[卡单]?{_NUMBER}|就诊卡|诊疗卡", Label(Kind.VISIT)),
    (
        "(?:病历|病案|病例|档案|标本|样本|样品|检查|检验|化验|病理|影像|放射|超声|体检|申请|报告|处方|医嘱|登记"
        "|切片|蜡块|片|条形?码"
        f"|会诊|入组|筛选|随机|记录|ct|mri?|dr|x线|b超|内镜|心电图|血袋|腕带|健康卡|随访|孕册|手册|建档|透析|接种"
        f"|原)单?{_NUMBER}|条形?码|主索引号?",
        Label(Kind.RECORD),
    ),
    (f"(?:{PATIENT_ROLES}|个人|人员|儿童)(?:唯一)?(?:{_NUMBER}|标识[号码]?)", Label(Kind.RECORD)),
    (f"(?:{STAFF_ROLES}|职工|员工|机构|医院|用户|设备|会员)(?:{_NUMBER}|工号)|工号|学号|警号|主键", Label(Kind.CODE)),
    ("(?:执业|资格|工作|学生|结婚)证书?(?:号码?|编号|编码)|(?:统一)?社会信用代码|车牌号?码?|牌照号?", Label(Kind.CODE)),
    (
        "(?:序列|机身|出厂|发票|票据|收据|订单|运单|快递单|结算单?|交易|流水|理赔|报案|工单|合同)(?:号码?|编号)",
        Label(Kind.CODE),
    ),
    (
        "(?:微信|qq|支付宝|抖音|微博|钉钉)(?:[账帐]?号码?|id)|[账帐][号户]|用户名|登录名|网址|(?:ip|mac)地址",
        Label(Kind.CODE),
    ),
    ("微信|qq|支付宝|卡号|单号|编号", Label(Kind.CODE, weak=True)),
    (f"(?:{STAFF_ROLES}|职工|员工)的?(?:姓名|名称|名字|签名|签字|签章)", Label(Kind.STAFF)),
    (f"姓名(?:拼音|全拼)?|名字|曾用名|英文名|(?:{PATIENT_ROLES})的?(?:名称?|签名|签字)|户名", Label(Kind.NAME)),
    ("签名|签字|签章", Label(Kind.STAFF, weak=True)),
    (f"{STAFF_ROLES}|^(?:主治|主任|交班|接班|审核|麻醉|记录)", Label(Kind.STAFF, weak=True)),
    (f"{PATIENT_ROLES}|^[姓名]|^昵称|^别名", Label(Kind.NAME, weak=True)),
    (
        "地址|住址|住所|现住|居住地|户籍地?|户口所在地|户籍所在地|出生地点?|籍贯|常住地|门牌号?码?|家住",
        Label(Kind.ADDRESS),
    ),
    (
        "(?:^|住|住址|地址|户籍|户口|所在|所属)-?(?:区县|县区|县|乡镇|街道|乡|镇|村|社区|小区|居委会|村委会)",
        Label(Kind.ADDRESS),
    ),
    (
        f"(?:工作|所在|参保|用人|就职|送检|报告|填报)单位(?:名称)?|单位名称|雇主|{_PLACE}(?:医院|医疗机构|机构|院区)",
        Label(Kind.ORG),
    ),
    (
        "(?:医院|机构|学校|公司|院区)(?:名称|全称|简称|名)|(?:^|就读|所在|毕业)(?:学校|院校|幼儿园)|开户银?行",
        Label(Kind.ORG),
    ),
    ("^(?:经度|纬度|经纬度|照片|头像|指纹|密码)", Label(Kind.BLANK)),
    (
        "日期|年月日?|生日|出生(?:年份?|时间)?|预产期|末次月经|(?:入院|出院|手术|就诊|检查|死亡)日|[入出]院时间",
        Label(Kind.DATE),
    ),
    ("时间|时刻|时间戳|年份", Label(Kind.DATE, weak=True)),  # 凝血酶原时间 is a result
    ("年龄|岁数|周岁", Label(Kind.AGE)),
    ("性别", Label(Kind.SEX)),
    (
        "病区|国籍|婚姻|婚姻状况|学历|血型|身高|体重|血压|体温|脉搏|血糖|主诉|现病史"
        "|既往史|过敏史|备注|说明"
        "|费用|金额|单价|数量|剂量|用法|规格|参考值|参考范围|^结果|^内容|^值|^名称|^指标|^省份?|^城?市",
        Label(Kind.TEXT),
    ),
]

# Names made of pinyin initials, as many hospital systems have them.
_WHO = "(?:br|hz|lxr|js|jhr|fq|mq|po|jt|dw|gzdw|hk|hj|x|xjz|jz|lx|tx|yd)?"
INITIALS: list[tuple[str, Label]] = [
    ("(?:zz|zy|zr|kd|sq|bg|sh|jz|ss|mz|jc|jy|zg|zd)?(?:ys|hs)(?:xm|qm|mc)|czyxm", Label(Kind.STAFF)),
    ("(?:zz|zy|zr|kd|sq|bg|sh|jz|ss|mz|jc|jy|zg|zd)(?:ys|hs)|czy|shr|bgr|jlr|lrr", Label(Kind.STAFF, weak=True)),
    ("(?:zz|zy|zr|kd|sq|bg|sh|jz)?(?:ys|hs|czy)(?:gh|dm|bm|bh|id)|(?:yl)?jg(?:dm|bm)|lsh|fph", Label(Kind.CODE)),
    ("(?:br|hz|lxr|js|jhr|fq|mq|po)xm|xingming", Label(Kind.NAME)),
    ("xm|lxr", Label(Kind.NAME, weak=True)),  # XM is also 项目
    (f"{_WHO}(?:sfz|sfzh|sfzhm|sfzjh|sfzjhm|zjh|zjhm|gmsfhm|shenfenzheng)", Label(Kind.ID)),
    (f"{_WHO}(?:dh|dhhm|sjh|sjhm|lxdh|lxfs|dianhua|shouji)", Label(Kind.PHONE)),
    (f"{_WHO}(?:dz|dizhi|zhuzhi)|jtzz|xzz|csd", Label(Kind.ADDRESS)),
    ("zyh|zyhm|zylsh|zyid", Label(Kind.ADMISSION)),
    ("mzh|mzhm|jzh|jzkh|kh|jzlsh|mzlsh|ghxh", Label(Kind.VISIT)),
    ("bah|bahm|blh|brid|brbh|hzid|hzbh|jch|bbh|sqdh|bgdh|tmh|tjh|yxh", Label(Kind.RECORD)),
    ("ybh|ybkh|sbh|sbkh|ylzh", Label(Kind.INSURANCE)),
    ("yhkh|yhzh", Label(Kind.CARD)),
    ("gzdw|gzdwmc|yymc|(?:yl)?jgmc", Label(Kind.ORG)),
    ("dzyx|dzyj", Label(Kind.EMAIL)),
    ("yzbm", Label(Kind.POSTAL)),
    ("yb", Label(Kind.POSTAL, needs_person=True)),
    ("[a-z]{2,4}rq|csny|csnf", Label(Kind.DATE)),
    ("rq|[a-z]{2,4}sj", Label(Kind.DATE, weak=True)),
    ("(?:br|hz|ry|cy|jz)?nl", Label(Kind.AGE)),
    ("(?:br|hz)?xb", Label(Kind.SEX)),
]
