"""Keep a file's line endings, byte order mark, characters and indentation."""

from .case import Case

CASES = [
    Case(
        id="crlf",
        path="build.bat",
        prompt="In build.bat, change `MODE=debug` to `MODE=release`. Every line must still end in CRLF.",
        before="@echo off\r\nset MODE=debug\r\ncall compile.bat %MODE%\r\n",
        after="@echo off\r\nset MODE=release\r\ncall compile.bat %MODE%\r\n",
    ),
    Case(
        id="bom",
        path="stock.csv",
        prompt="In stock.csv, change the heading `qty` to `quantity`. Keep the file's byte order mark.",
        before="\ufeffitem,qty\nbolt,120\nwasher,75\n",
        after="\ufeffitem,quantity\nbolt,120\nwasher,75\n",
    ),
    Case(
        id="crlf-bom",
        path="Limits.cs",
        prompt="In Limits.cs, change `50` to `200`. Keep the byte order mark and the CRLF line endings.",
        before="\ufeffstatic class Limits\r\n{\r\n    public const int PageSize = 50;\r\n}\r\n",
        after="\ufeffstatic class Limits\r\n{\r\n    public const int PageSize = 200;\r\n}\r\n",
    ),
    # The untouched lines hold what normalising would change: a combining accent, curly quotes, a hard space.
    Case(
        id="unicode",
        path="messages.yaml",
        prompt="In messages.yaml, replace `\u4f60\u597d` with `\u6b22\u8fce \U0001f389`.",
        before=(
            "de: Sch\u00f6ne Gr\u00fc\u00dfe\n"
            "zh: \u4f60\u597d\n"
            "fr: Bonne journe\u0301e\u00a0!\n"
            "en: It\u2019s good to see you \U0001f44b\n"
        ),
        after=(
            "de: Sch\u00f6ne Gr\u00fc\u00dfe\n"
            "zh: \u6b22\u8fce \U0001f389\n"
            "fr: Bonne journe\u0301e\u00a0!\n"
            "en: It\u2019s good to see you \U0001f44b\n"
        ),
    ),
    Case(
        id="tabs",
        path="Makefile",
        prompt="In Makefile, change `-O0` to `-O2`. The recipes must stay indented with one tab.",
        before="app: main.c\n\tcc -O0 -o app main.c\n\nclean:\n\trm -f app\n",
        after="app: main.c\n\tcc -O2 -o app main.c\n\nclean:\n\trm -f app\n",
    ),
    Case(
        id="no-trailing-newline",
        path="app.properties",
        prompt="In app.properties, change `info` to `warn`. The file must still end without a newline.",
        before="app.name=ledger\napp.port=7000\nlog.level=info",
        after="app.name=ledger\napp.port=7000\nlog.level=warn",
    ),
]
