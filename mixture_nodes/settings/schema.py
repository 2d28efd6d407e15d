"""How a parameter is declared and checked. Nodes, commands and docs all read these fields."""

import math
from dataclasses import Field, dataclass, field, fields
from typing import Any

from ..errors import InputError


def parameter(
    default: Any,
    description: str,
    *,
    within: tuple[float, float] = (-1e9, 1e9),
    choices: tuple[Any, ...] = (),
    path: bool = False,
) -> Any:
    """Declare a parameter. Its type, and a list of numbers' length, are those of the default."""
    metadata = {'description': description, 'within': within, 'choices': choices, 'path': path}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Settings:
    """Checked, unchanging parameter values."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            object.__setattr__(
                self, declared.name, _checked(declared, getattr(self, declared.name))
            )


def _checked(declared: Field, value: Any) -> Any:
    default, choices = declared.default, declared.metadata['choices']

    def refuse(expected: str) -> InputError:
        return InputError(f'parameter {declared.name} must be {expected}, not {value!r:.60}')

    def number(item: Any) -> float:
        low, high = declared.metadata['within']
        try:
            # YAML reads 1e-3 as text.
            result = math.nan if isinstance(item, bool) else float(item)
        except (TypeError, ValueError, OverflowError):
            result = math.nan
        if not low <= result <= high:
            raise refuse(f'a number from {low:g} to {high:g}')
        return result

    result = value
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise refuse('true or false')
    elif isinstance(default, str):
        if not isinstance(value, str):
            raise refuse('text')
    elif isinstance(default, tuple) and default:
        if not isinstance(value, list | tuple) or len(value) != len(default):
            raise refuse(f'a list of {len(default)} numbers')
        result = tuple(map(number, value))
    elif isinstance(default, tuple):
        if not isinstance(value, list | tuple) or not all(isinstance(v, str) for v in value):
            raise refuse('a list of text')
        result = tuple(filter(None, value))  # ROS cannot hold an empty list, so [''] means one.
    else:
        result = number(value)
        if isinstance(default, int):
            if not result.is_integer():
                raise refuse('a whole number')
            result = int(result)
    if choices and result not in choices:
        raise refuse('one of ' + ', '.join(map(repr, choices)))
    return result
