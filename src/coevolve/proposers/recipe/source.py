"""Look into a harness's source without running it."""

import ast

from coevolve.proposers.recipe.space import Value


class Source:
    def __init__(self, text: str) -> None:
        self.tree = ast.parse(text)
        self.names = {name for node in ast.walk(self.tree) if (name := _name(node))}
        """Every variable and attribute in the code; imports, comments and docstrings do not count."""
        self.constants: dict[str, Value] = {}
        """The plain values assigned at the top of the module or of a class."""
        bodies = [self.tree.body, *(node.body for node in self.tree.body if isinstance(node, ast.ClassDef))]
        for node in (statement for body in bodies for statement in body):
            match node:
                case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
                    if (value := self._value(node.value)) is not None:
                        self.constants[_name(target)] = value

    def argument(self, function: str, place: int | str, default: Value) -> Value:
        """The last plain value given to a function or method of this name, by position or keyword."""
        calls = [node for node in ast.walk(self.tree) if isinstance(node, ast.Call)]
        for call in sorted(calls, key=lambda call: (call.end_lineno, call.end_col_offset), reverse=True):
            given = dict(
                [*enumerate(call.args), *((keyword.arg, keyword.value) for keyword in call.keywords)]
            )
            if _name(call.func) == function and (value := self._value(given.get(place))) is not None:
                return value
        return default

    def _value(self, node: ast.expr | None) -> Value | None:
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return -number if isinstance(number := self._value(node.operand), int | float) else None
        if isinstance(node, ast.Constant):
            return node.value if isinstance(node.value, Value) else None
        return self.constants.get(_name(node)) if isinstance(node, ast.Name | ast.Attribute) else None


def _name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""
