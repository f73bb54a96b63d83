"""A page's JavaScript modules as one script.

Forty requests for modules took a browser longer than all else on a page, and a file on a disk may
import none. Modules here use only `import { names } from "./path.js"` and `export` before a
declaration, and import in no circle.
"""

import functools
import posixpath
import re
from pathlib import Path

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


@functools.cache
def bundle(folder: Path, main: str) -> str:
    """Each module is a function that gives its exports, after those that it imports."""
    functions: dict[str, str] = {}

    def add(name: str) -> str:
        def imported(line: re.Match[str]) -> str:
            path = posixpath.normpath(posixpath.join(posixpath.dirname(name), line[2]))
            return f"const {line[1]} = {add(path)};"

        exports = f'modules["{name}"]'
        if name not in functions:
            source = _IMPORT.sub(imported, (folder / name).read_text(encoding="utf-8"))
            body = f"{_EXPORT.sub('', source)}return {{ {', '.join(_EXPORT.findall(source))} }};"
            functions[name] = f"{exports} = (() => {{\n{body}\n}})();\n"
        return exports

    add(main)
    return "const modules = {};\n" + "".join(functions.values())
