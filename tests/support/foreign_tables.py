"""Small synthetic tables on the same three subjects, in several scripts."""

from twinbench.core.table import Table

_ROWS = {
    "English": [
        "River, Country, Length; Volga, Russia, 3530; Danube, Austria, 2850",
        "Dish, Taste, Price; Soup, sour, 28; Pancakes, sweet, 168",
        "Employee, Position, Salary; Ivanov, manager, 18000; Petrova, accountant, 32000",
    ],
    "Russian": [
        "Река, Страна, Длина; Волга, Россия, 3530; Дунай, Австрия, 2850",
        "Блюдо, Вкус, Цена; Суп, кислый, 28; Блины, сладкий, 168",
        "Сотрудник, Должность, Зарплата; Иванов, менеджер, 18000; Петрова, бухгалтер, 32000",
    ],
    "Chinese": [
        "河流, 国家, 长度; 伏尔加河, 俄罗斯, 3530; 多瑙河, 奥地利, 2850",
        "菜品, 口味, 价格; 酸辣汤, 酸辣, 28; 煎饼, 香甜, 168",
        "员工, 职务, 薪酬; 赵敏, 销售经理, 18000; 钱伟, 会计师, 32000",
    ],
    "Arabic": [
        "النهر, البلد, الطول; الفولغا, روسيا, 3530; الدانوب, النمسا, 2850",
        "الطبق, الطعم, السعر; حساء, حامض, 28; فطائر, حلو, 168",
        "الموظف, الوظيفة, الراتب; أحمد, مدير, 18000; ليلى, محاسبة, 32000",
    ],
}
TABLES = {
    language: [Table.of([row.split(", ") for row in text.split("; ")]) for text in texts]
    for language, texts in _ROWS.items()
}
FOREIGN = ("Russian", "Chinese", "Arabic")
