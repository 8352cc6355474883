"""Fingerprints of a user's own task, reward or algorithm, so that no curve mixes two versions.

A fingerprint covers what the named class or function uses in its own file, and the whole of any
file of the user's that this imports. Comments, docstrings and layout do not count.
"""

import ast
import hashlib
import importlib.util
import re
import sys
from collections.abc import Iterator, Mapping
from importlib.machinery import ModuleSpec
from pathlib import Path

from dogbench.options import Options
from dogbench.settings import InputError, import_named
from dogbench_baselines.recipes.schema import ALGORITHMS

_OURS = re.compile(r"dogbench(_baselines|_harness|_urdf)?|stable_baselines3|sb3_contrib")
"""The packages whose versions a job records, and which therefore need no fingerprint."""


def names_in(options: Options, algo: str) -> dict[str, str]:
    """The import paths among an agent's settings, by key."""
    return options.own_code | ({} if algo in ALGORITHMS else {"algo": algo})


def check_importable(code: Mapping[str, str]) -> None:
    """Refuse code that exists only in this process, since a job runs in another."""
    for key, name in code.items():
        if not _source_of(_split(name)[0]):
            raise InputError(
                f"{key} {name} is defined in a notebook or in the running script, and a job runs "
                f"in a process of its own. Save it in a file such as mine.py, and write "
                f"{key}=mine:{_split(name)[1]}"
            )


def fingerprint(key: str, name: str) -> str:
    """Import the code that the user has named for `key`, and return its fingerprint."""
    import_named(key, name)
    module, attribute = _split(name)
    texts: dict[str, str] = {}
    waiting = [module]
    while waiting:
        if (current := waiting.pop()) in texts or not (spec := _source_of(current)):
            continue
        if _is_users(spec, module):
            tree = _parse(Path(str(spec.origin)))
            if current == module:
                tree.body = _used_by(attribute, tree.body)
            texts[current] = ast.unparse(tree)
            waiting += _imports(tree, spec)
    return hashlib.sha256(repr(sorted(texts.items())).encode()).hexdigest()[:16]


def _split(name: str) -> tuple[str, str]:
    """The module and the attribute of `module:attribute` or `module.attribute`."""
    module, _, attribute = name.replace(":", ".").rpartition(".")
    return module, attribute


def _source_of(module: str) -> ModuleSpec | None:
    """Where a job would import the module from; None if it has no file."""
    try:
        spec = None if module == "__main__" else importlib.util.find_spec(module)
    except (ImportError, ValueError):
        return None
    return spec if spec and spec.has_location else None


def _is_users(spec: ModuleSpec, named_module: str) -> bool:
    """Whether this is Python source in the named module's package, or in no installed one."""
    package, path = spec.name.partition(".")[0], Path(str(spec.origin))
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    is_library = is_installed and package != named_module.partition(".")[0]
    is_known = package in sys.stdlib_module_names or _OURS.fullmatch(package)
    return path.suffix == ".py" and not (is_library or is_known)


def _parse(path: Path) -> ast.Module:
    """A file's syntax tree, without docstrings or the block that runs it as a script."""
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [statement for statement in node.body if not _is_inert(statement)]
    return tree


def _is_inert(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return ast.unparse(statement.test) == "__name__ == '__main__'"
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _used_by(attribute: str, statements: list[ast.stmt]) -> list[ast.stmt]:
    """A module's statements, less the definitions and imports that `attribute` never reaches."""
    needed, kept = {attribute}, list[ast.stmt]()
    while (more := [s for s in statements if _defines(s) & needed or not _defines(s)]) != kept:
        kept = more
        needed |= {node.id for s in kept for node in ast.walk(s) if isinstance(node, ast.Name)}
    return statements if "globals" in needed else kept


def _defines(statement: ast.stmt) -> set[str]:
    """The names that a statement defines, if that is all that it does."""
    match statement:
        case ast.FunctionDef(name=name, decorator_list=[]) | ast.ClassDef(name=name):
            return {name}
        case ast.Assign(targets=[ast.Name(id=name)]):
            return {name}
        case ast.Import(names=names) | ast.ImportFrom(names=names):
            return {(each.asname or each.name).partition(".")[0] for each in names} - {"*"}
    return set()


def _imports(tree: ast.Module, spec: ModuleSpec) -> Iterator[str]:
    """Every module that the code may import, wherever in it the import stands."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = importlib.util.resolve_name(
                "." * node.level + (node.module or ""), spec.parent
            )
            yield from (source, *(f"{source}.{each.name}" for each in node.names))
