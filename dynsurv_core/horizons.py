"""Round horizons that a cohort's follow-up can bear."""

import math

from dynsurv_core.profile import Profile

_CALENDAR = {
    "days": (1, 3, 7, 14, 30, 90, 180, 365, 730, 1095, 1825, 3650),
    "weeks": (1, 2, 4, 12, 26, 52, 104, 156, 260, 520),
    "months": (1, 3, 6, 12, 24, 36, 60, 120, 240),
    "years": (0.25, 0.5, 1, 2, 3, 5, 10, 15, 20, 30),
}


def horizon_choices(profile: Profile, time_unit: str) -> list[float]:
    """In rising order, none longer than the longest follow-up, and never empty."""
    longest = profile.longest_follow_up
    power = math.floor(math.log10(longest))
    decimal = [float(f"{digit}e{exponent}") for exponent in range(power - 2, power + 1) for digit in (1, 2, 3, 5)]
    calendar = [float(length) for length in _CALENDAR.get(time_unit, ()) if longest / 100 < length <= longest]
    return (calendar if len(calendar) >= 3 else [length for length in decimal if length <= longest])[-7:]


def default_horizon(profile: Profile, time_unit: str) -> float:
    """The longest choice for which about half of the patients were followed."""
    choices = horizon_choices(profile, time_unit)
    return max((length for length in choices if length <= profile.follow_up[50]), default=choices[0])
