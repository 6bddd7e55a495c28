"""The flag `--param key=value`, which gives a method or a family its parameters."""

import ast
import json
from contextlib import suppress
from typing import Annotated, Any

import typer

import wflopt

Parameters = Annotated[
    list[str] | None,
    typer.Option(
        "--param",
        metavar="KEY=VALUE",
        help="A parameter: a number, true, false, a [list] or text. Repeatable.",
        show_default=False,
    ),
]


def parse_parameters(given: list[str] | None) -> dict[str, Any]:
    parameters = {}
    for pair in given or ():
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not equals or not key.isidentifier():
            raise wflopt.InputError(
                f"--param takes key=value, such as radius=500, but got {pair!r}"
            )
        if key in parameters:
            raise wflopt.InputError(f"--param gives {key} twice")
        parameters[key] = _value_of(text)
    return parameters


def _value_of(text: str) -> Any:
    """Quotes keep as text what would read as something else: `"12"`."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    if text.startswith(("[", '"', "'")):
        for read in (json.loads, ast.literal_eval):  # A list may hold true, or True.
            with suppress(ValueError, SyntaxError, TypeError):
                return read(text)
    if text.startswith("[") and text.endswith("]") and "[" not in text[1:]:
        return [_value_of(word.strip()) for word in text[1:-1].split(",")]  # [swap, insert]
    return text
