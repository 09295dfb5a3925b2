"""Read a list or a table from a cell, as Python and pandas write them."""

import ast
import re
import warnings
from typing import Any

from doceval.core.jsontext import plain

_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
# NumPy writes no commas between texts, and Python would join them into one.
_STRING_AND_GAP = re.compile(rf"""({_STRING})(\s+(?=['"]))?""")
_NAMES = {"nan": None, "NaN": None, "NaT": None, "null": None, "true": True, "false": False}
# Types that are written around one plain value, as in Decimal('1.50').
_WRAPPER = re.compile(r"Decimal|Timestamp|UUID|array|(np|numpy)\.(float|u?int|str_|bool|array)\w*")
# A cell that starts like this is not meant as text.
STARTS_AS_DATA = re.compile(rf"""\s*(?:\[\s*[{{"]|\{{\s*"|[\[{{][\[(\s]*{_STRING}\s*[,:\]]|\[\s*[\w.]+\(['\d])""")


def python_literal(text: str) -> Any:
    """Nothing is run. Raises ValueError."""
    try:
        with warnings.catch_warnings(action="ignore"):
            source = _STRING_AND_GAP.sub(lambda found: found[1] + "," * bool(found[2]), text.strip())
            tree = ast.parse(source, mode="eval")
        # "[1], [2]" would be a tuple to Python.
        if not isinstance(tree.body, ast.Tuple if source.startswith("(") else ast.List | ast.Dict | ast.Set):
            raise ValueError("not a list")
        return plain(ast.literal_eval(_Unwrap().visit(tree)))
    except (SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise ValueError(error) from None


class _Unwrap(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(_NAMES[node.id]) if node.id in _NAMES else node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if node.value is ...:
            raise ValueError("the list is cut short")
        return node

    def visit_Call(self, node: ast.Call) -> Any:
        name = ast.unparse(node.func)
        if name == "datetime.date":
            return ast.Constant("-".join(f"{ast.literal_eval(part):02}" for part in node.args))
        return self.visit(node.args[0]) if _WRAPPER.fullmatch(name) and len(node.args) == 1 else node
