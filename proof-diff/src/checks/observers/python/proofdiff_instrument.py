"""Compiles a file so that it evaluates `hits[LINE]`, which gives None, before each statement.

The additions have the position of their statement and use no names, so tracebacks, namespaces and
coverage.py's measurements stay as they were.
"""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Callable
from types import CodeType
from typing import Any

from proofdiff_statements import DEFINITIONS, docstring_of

# Numba compiles a function from its bytecode, and would reject the additions.
READS_BYTECODE = re.compile(rb"numba|jit\b")


def compile_both(
    text: bytes,
    statements: dict[int, int],
    placeholder: object,
    rewrite: Callable[[ast.Module], None] | None,
) -> tuple[CodeType, CodeType | None]:
    """The plain code, and the instrumented code if there can be any."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        plain = compile(text, "<source>", "exec", dont_inherit=True)
        if READS_BYTECODE.search(text):
            return plain, None
        tree = ast.parse(text)
        instrumenter = Instrumenter(statements, placeholder)
        for node in list(ast.walk(tree)):
            instrumenter.visit(node)
        if instrumenter.reported != set(statements.values()):
            return plain, None
        if rewrite:
            rewrite(tree)
        return plain, compile(tree, "<source>", "exec", dont_inherit=True)


def placed(new: Any, at: Any) -> Any:
    for node in ast.walk(new):
        if not hasattr(node, "lineno"):
            ast.copy_location(node, at)
            # Some instructions take the line on which their node ends.
            vars(node).update(end_lineno=at.lineno, end_col_offset=at.col_offset)
    return new


def is_future_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and node.module == "__future__"


class Instrumenter:
    def __init__(self, statements: dict[int, int], placeholder: Any) -> None:
        self.statements = statements
        self.placeholder = placeholder
        self.reported: set[int] = set()

    def report(self, node: Any) -> list[ast.expr]:
        """The expression that reports the node's line, unless that line is left out."""
        line = self.statements.get(node.lineno)
        if line is None:
            return []
        self.reported.add(line)
        lookup = ast.Subscript(ast.Constant(self.placeholder), ast.Constant(line), ast.Load())
        return [placed(lookup, node)]

    def report_statement(self, node: Any, at: Any = None) -> list[ast.stmt]:
        expressions = self.report(node)
        for part in [part for it in expressions for part in ast.walk(it)] if at else []:
            ast.copy_location(part, at)
        return [placed(ast.Expr(it), at or node) for it in expressions]

    def around(self, value: ast.expr, before: Any, after: Any = None) -> Any:
        """`(report, value, report)[1]`"""
        first = self.report(before)
        items = [*first, value, *(self.report(after) if after else [])]
        if len(items) == 1:
            return value
        chosen = ast.Subscript(ast.Tuple(items, ast.Load()), ast.Constant(len(first)), ast.Load())
        return placed(chosen, value)

    def visit(self, node: Any) -> None:
        for field in ("body", "orelse", "finalbody"):
            if isinstance(getattr(node, field, None), list):
                self.block(node, getattr(node, field))
        if isinstance(node, DEFINITIONS):
            decorators = node.decorator_list
            for index, it in enumerate(decorators):
                decorators[index] = self.around(it, it, node if it is decorators[-1] else None)
        elif isinstance(node, ast.ExceptHandler):
            # The line runs whenever an exception is compared with it.
            if node.type:
                node.type = self.around(node.type, node)
            else:
                node.body[:0] = self.report_statement(node)
        elif hasattr(node, "cases"):
            node.cases = [it for case in node.cases for it in [*self.report_case(case), case]]

    def report_case(self, case: Any) -> list[Any]:
        """`case _ if report: pass`, which is tried first and never taken."""
        return [
            placed(ast.match_case(ast.MatchAs(), guard, [ast.Pass()]), case.pattern)
            for guard in self.report(case.pattern)
        ]

    def block(self, parent: ast.AST, body: list[ast.stmt]) -> None:
        # Nothing may come before a docstring or an import from `__future__`.
        count = (docstring_of(parent) is not None) + sum(map(is_future_import, body))
        head, rest = body[:count], body[count:]
        body[:] = head
        for node in filter(is_future_import, head):
            body += self.report_statement(node, at=head[-1])
        for node in rest:
            if not getattr(node, "decorator_list", None):
                body += self.report_statement(node)
            body.append(node)
