"""YAML as people type it."""

import math
import re
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from ..errors import InputError, naming
from ..parsing.charsets import encoding_of

MAX_JOB_BYTES = 16 * 2**20
_NODE_BYTES = 10  # what a value counts as, beyond its text


class _Loader(yaml.SafeLoader):
    """Keeps scalars as text. YAML would read AMOS camera 00017603 as an octal number."""

    yaml_implicit_resolvers = {  # noqa: RUF012 (PyYAML's own attribute)
        first: [(tag, rule) for tag, rule in rules if tag.endswith(("null", "merge"))]
        for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if (name := str(key.value).lower()) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"`{name}` is given twice", problem_mark=key.start_mark
                )
            seen.add(name)
        return node

    def compose_document(self) -> yaml.Node | None:
        node = super().compose_document()
        if node and _written_out(node, {}) > MAX_JOB_BYTES:
            raise InputError(
                f"its aliases (*name) repeat to over {MAX_JOB_BYTES >> 20} MB. Use `defaults`."
            )
        return node


def _written_out(node: yaml.Node, sizes: dict[int, float]) -> float:
    """Its size if every alias were a copy. One that holds itself has no end."""
    if id(node) not in sizes:
        sizes[id(node)] = math.inf
        if isinstance(node, yaml.ScalarNode):
            inside: float = len(node.value)
        else:
            children = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
            inside = sum(_written_out(child, sizes) for child in children)
        sizes[id(node)] = _NODE_BYTES + inside
    return sizes[id(node)]


def read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_JOB_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a job file.") from None
    if len(data) > MAX_JOB_BYTES:
        raise InputError(f"{path} is over {MAX_JOB_BYTES >> 20} MB. Is it a job file?")
    return parse_yaml(data.decode(encoding_of(data), "replace"), str(path))


def parse_yaml(text: str, where: str) -> Any:
    try:
        with naming(where):
            return yaml.load(_spaced(text), _Loader)
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{where}{line}: {error.problem}. "
            "Check the indentation, and put single quotes around a value that holds : # % { or \\."
        ) from None
    except (yaml.YAMLError, RecursionError, ValueError):
        raise InputError(f"{where} is not a job's YAML. `gpupm init` prints an example.") from None


def _spaced(text: str) -> str:
    """Editors indent with tabs, and web pages with no-break spaces; YAML takes neither."""
    return re.sub(r"(?m)(^|[:,-])[ \xa0]+", lambda m: m[0].replace("\xa0", " "), text).expandtabs(2)
