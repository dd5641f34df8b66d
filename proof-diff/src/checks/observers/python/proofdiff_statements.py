"""Which lines of a file can run, counted as coverage.py counts them with its default settings."""

from __future__ import annotations

import ast
import dis
import io
import re
import tokenize
import warnings
from collections.abc import Iterator
from importlib.util import decode_source
from types import CodeType
from typing import Any

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
PRAGMA = re.compile(r"#\s*pragma[:\s]?\s*no\s*cover", re.IGNORECASE)
TYPES_ONLY = re.compile(r"\s*if (typing\.)?TYPE_CHECKING:")
# `...` alone, or after the end of a signature.
STUB = re.compile(r"\s*(((async )?def .*)?[)\]]+(\s*->.*)?:\s*)?\.\.\.\s*(#.*)?$")


class LogicalLine:
    """A simple statement, or the head of a compound one, with its continuation lines."""

    def __init__(self, first: int, depth: int) -> None:
        self.first = self.last = first
        self.depth = depth
        # Without the comments and blank lines among them.
        self.code_lines: set[int] = set()


def statements(data: bytes) -> tuple[dict[int, int], set[int]]:
    """Maps each line of code in a statement that can run to the statement's first line.

    Also gives those first lines that are outside of any function's body.
    """
    text = decode_source(data)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(text)
        compiled = set(compiled_lines(compile(text, "<source>", "exec", dont_inherit=True)))
        logical = list(logical_lines(text))
    left_out = excluded_lines(text, tree, logical, compiled)
    in_functions: set[int] = set()
    for node in ast.walk(tree):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            in_functions.update(range(node.lineno + 1, span(node, node).stop))
        if docstring := docstring_of(node):
            left_out.update(span(docstring, docstring))
    compiled -= left_out
    found = {
        line: it.first
        for it in logical
        if it.first not in left_out and not compiled.isdisjoint(range(it.first, it.last + 1))
        for line in sorted(it.code_lines)
    }
    return found, set(found.values()) - in_functions


def span(first: Any, last: Any) -> range:
    return range(first.lineno, last.end_lineno + 1)


def docstring_of(node: ast.AST) -> ast.stmt | None:
    if isinstance(node, (ast.Module, *DEFINITIONS)) and ast.get_docstring(node, False) is not None:
        return node.body[0]
    return None


def compiled_lines(code: CodeType) -> Iterator[int]:
    yield from (line for _, line in dis.findlinestarts(code) if line)
    for constant in code.co_consts:
        # From Python 3.14, annotations are compiled apart and seldom run.
        if isinstance(constant, CodeType) and constant.co_name != "__annotate__":
            yield from compiled_lines(constant)


def logical_lines(text: str) -> Iterator[LogicalLine]:
    depth, current = 0, None
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        depth += (token.type == tokenize.INDENT) - (token.type == tokenize.DEDENT)
        if token.type == tokenize.NEWLINE and current:
            yield current
            current = None
        elif token.type != tokenize.COMMENT and token.string.strip():
            current = current or LogicalLine(token.start[0], depth)
            current.last = token.end[0]
            current.code_lines.update(range(token.start[0], token.end[0] + 1))
        elif current and tokenize.tok_name[token.type].endswith("STRING_MIDDLE"):
            current.code_lines.update(range(token.start[0], token.end[0] + 1))


def excluded_lines(
    text: str, tree: ast.Module, logical: list[LogicalLine], compiled: set[int]
) -> set[int]:
    marked = {
        number
        for number, line in enumerate(text.split("\n"), 1)
        if PRAGMA.search(line) or TYPES_ONLY.match(line) or ("..." in line and STUB.match(line))
    }
    # A marked line takes its statement with it, and the block that it opens.
    excluded: set[int] = set()
    block_depth = None
    for it in logical:
        numbers = range(it.first, it.last + 1)
        if block_depth is None or it.depth <= block_depth:
            block_depth = None if marked.isdisjoint(numbers) else it.depth
        if block_depth is not None:
            excluded.update(numbers)
    node: Any
    for node in ast.walk(tree):
        if isinstance(node, DEFINITIONS):
            start = [*node.decorator_list, node][0]
            if not excluded.isdisjoint(range(start.lineno, node.lineno + 1)):
                excluded.update(span(start, node))
        elif type(node).__name__ == "match_case" and not node.guard and is_catch_all(node.pattern):
            # Like `else:`, it is nothing without its body.
            body = compiled.intersection(span(node.body[0], node.body[-1]))
            if body and body <= excluded:
                excluded.update(span(node.pattern, node.pattern))
    return excluded


def is_catch_all(pattern: Any) -> bool:
    if type(pattern).__name__ == "MatchOr":
        return is_catch_all(pattern.patterns[-1])
    is_capture = type(pattern).__name__ == "MatchAs"
    return is_capture and (pattern.pattern is None or is_catch_all(pattern.pattern))
