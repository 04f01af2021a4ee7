"""Lists as a user types them, in a flag or a field."""

import math

from dynsurv_core.errors import InputError


def numbers(text: str) -> list[float]:
    try:
        values = [float(word) for word in text.split(",")]
    except ValueError:
        values = [math.nan]
    if not all(map(math.isfinite, values)):
        raise InputError(f'"{text}" is not a list of numbers. Write it like 1,2.5,5.')
    return list(dict.fromkeys(values))


def words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]
