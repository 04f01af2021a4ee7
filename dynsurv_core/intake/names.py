"""What headings mean. Patterns match a heading's `stem`: lower case, words joined by "_", without its unit."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from dynsurv_core.errors import InputError
from dynsurv_core.intake.findings import quoted

DAYS_IN = {"minutes": 1 / 1440, "hours": 1 / 24, "days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
_UNIT_WORDS = {
    "minutes": "minutes?|mins",
    "hours": "hours?|hrs?",
    "days": "days?|ady|[a-z]{2}dy|visitdy",
    "weeks": "weeks?|wks?",
    "months": "months?|mos?|mths?",
    "years": "years?|yrs?",
}
_UNIT = "(?:in_)?(?:minutes?|hours?|hrs?|days?|weeks?|wks?|months?|mos|years?|yrs?)"
_WHEN = "(?:time|date|dt|datetime|timestamp)"
_PERSON = "(?:patient|pat|pt|subject|subj|participant|person|individual)"
_VISIT = (
    "(?:visit|obs|observation|exam|examination|encounter|assessment|measurement|clinic|appointment|"
    "sample|specimen|collection|lab|test|result|chart|study|review)"
)
_FOLLOW_UP = "(?:follow_?up|fu|fup)"

# Each role has tiers of patterns, the surest first.
ID = (
    "usubjid",
    f"{_PERSON}_?(?:id|identifier)",
    "id",
    f"{_PERSON}_?(?:no|nr|num|number|code|key)|patient|subject|subj|participant|person|record_?id|randid|eid",
    "(?:study|case)_?(?:id|no|number)|pid|pseudonym",
    "mrn|(?:medical_record|nhs|hospital|record)_(?:no|number|id)",
)
TIME = (
    f"time|visit_?{_WHEN}|{_WHEN}_of_visit|t_?start",
    f"{_VISIT}_?{_WHEN}|{_WHEN}_(?:of_)?{_VISIT}|{_VISIT}_?{_UNIT}|(?:lb|vs|sv|qs)dtc|adt",
    f"{_WHEN}|t|time_?point|start|start_time|ady|(?:lb|vs|qs|visit)dy|collected(?:_at|_on)?"
    f"|(?:time|{_UNIT})_(?:since|from)_(?:baseline|entry|enrol+ment|randomi[sz]ation|first_visit)",
    _UNIT,
)
ENTRY = f"(?:{_WHEN}_(?:of_)?)?(?:entry|enrol+ment|baseline|index|inclusion|start|diagnosis|admission)(?:_?{_WHEN})?"
START = "start_?(?:date|dt)|entry|begin"
STOP = "t_?stop|stop|stop_(?:time|date)|t_?end"
LAST_CONTACT = (
    f"(?:{_WHEN}_(?:of_)?)?(?:last_?(?:contact|seen|{_FOLLOW_UP}|(?:known_)?alive|visit|news)|censor(?:ing|ed)?)"
    f"(?:_{_WHEN})?"
)
EVENT_TIME = (
    f"event_?{_WHEN}|{_WHEN}_(?:of|to)_event|{_UNIT}_to_event|{STOP}",
    f"(?:end|exit|outcome|status|endpoint)_?{_WHEN}|{_WHEN}_(?:of_)?(?:end|exit|outcome)|end|exit|tte|"
    f"end_of_{_FOLLOW_UP}(?:_{_WHEN})?|{_FOLLOW_UP}_end(?:_{_WHEN})?|age_at_(?:event|exit|end|outcome)|"
    f"(?:event|exit|end)_age|(?:event|outcome|exit|end)_{_UNIT}",
    f"(?:total_)?(?:{_FOLLOW_UP}|survival|surv|os)_?(?:time|length|duration)?|ftime|{_UNIT}_(?:of_)?{_FOLLOW_UP}",
    LAST_CONTACT,
)
CENSOR_FLAG = "cnsr|censored|is_censored"
UNCLEAR_FLAG = "cens|censor|censoring"
"""Some programs mean "censored" by 1 in such a column, and others "had the event"."""
ALIVE_FLAG = "(?:is_|still_)?(?:alive|living|survived|survivor)"
EVENT = (
    "event|event_?(?:type|status|code|indicator)|cnsr",
    "outcome|(?:outcome|final|vital|survival|os|end|exit|patient)_?status|outcome_type|endpoint|fu?stat(?:us)?",
    f"status|{CENSOR_FLAG}|{UNCLEAR_FLAG}",
)
EVENT_DESCRIPTION = "evntdesc|event_desc(?:ription)?|cause|reason"
DEATH = "(?:death|died|dead|deceased|mortality|dth|dod)"
CAUSE = (
    f"(?:(?:is|all_cause|cv|cvd|cardiac|cardiovascular|cancer|liver|respiratory|other|non_?[a-z]+)_)?"
    f"(?:{DEATH}(?:_(?!time|date|dt|age|cause|reason|place)[a-z]+)?|(?:liver_|lung_|kidney_|heart_)?transplant"
    "(?:ed|ation)?|relapsed?|recurrence|progression|graft_(?:loss|failure))"
)
BIRTH = "dob|brthdtc?|birth_?(?:date|day|dt)|date_(?:of_)?birth|born|birth"

TEST = (
    "(?:lb|vs|qs)testcd|paramcd",
    "(?:lab_?)?(?:test|analyte|parameter|param|variable|measure|measurement|marker|biomarker|item|component|"
    "observation|assay|lab)(?:_?name)?|(?:lb|vs|qs)test",
    "(?:test|lab|item|loinc)_?(?:code|id)|loinc|code",
)
RESULT = (
    "(?:lb|vs|qs)stres[nc]|aval",
    "(?:(?:lab|test|result|numeric)_)?(?:value|result)(?:_?(?:num|numeric))?|(?:lb|vs|qs)orres",
)
RESULT_UNIT = ("(?:lb|vs|qs)stresu|avalu", "(?:(?:result|value|test)_?)?(?:units?|uom)|(?:lb|vs|qs)orresu")
_STSET = {"_t0": "tstart", "_t": "tstop", "_d": "event"}
"""Stata's own names for start-stop rows."""
SITE = "(?:site|cent(?:re|er)|hospital|clinic|lab|laboratory|country)(?:_(?:id|code|name))?"


@lru_cache(maxsize=2**15)
def key(heading: str) -> str:
    """A heading without its case, accents, spacing and punctuation."""
    heading = _STSET.get(heading, heading)
    plain = "".join(sign for sign in unicodedata.normalize("NFKD", heading) if not unicodedata.combining(sign))
    return "_".join(re.findall(r"[^\W_]+|[%+]", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", plain).casefold()))


@lru_cache(maxsize=2**15)
def stem(heading: str) -> str:
    return key(re.sub(r"(?<=.)[(\[][^()\[\]]*[)\]]$", "", heading))


@lru_cache(maxsize=2**15)
def means(heading: str, pattern: str) -> bool:
    """A unit of time may follow, as in "follow_up_days". The columns that intake adds begin with a space."""
    return not heading.startswith(" ") and bool(re.fullmatch(f"(?:{pattern})(?:_{_UNIT})?", stem(heading)))


def best(tiers: Sequence[str], headings: Sequence[str]) -> list[str]:
    """The headings of the first tier that has any."""
    matches = ([heading for heading in headings if means(heading, tier)] for tier in tiers)
    return next(filter(None, matches), [])


def first(tiers: Sequence[str], headings: Sequence[str]) -> str | None:
    return next(iter(best(tiers, headings)), None)


def from_files(headings: Iterable[str]) -> list[str]:
    """Without the columns that intake adds."""
    return [heading for heading in headings if not heading.startswith(" ")]


def named(name: str | None, headings: Iterable[str]) -> list[str]:
    """The headings that a user means by a name, or by several with commas between them."""
    headings = from_files(dict.fromkeys(headings))
    if not name or name in headings:
        return [name] if name else []
    alike = [heading for heading in headings if _squeezed(key(heading)) == _squeezed(key(name))]
    alike = alike or [each for each in headings if key(name) == stem(each) or stem(name) == key(each)]
    if len(alike) == 1:
        return alike
    return [heading for part in name.split(",") for heading in named(part.strip(), headings)] if "," in name else []


def require_named(flag: str, name: str | None, headings: list[str]) -> None:
    """Refuse a column that the user named and the files lack."""
    if name and not named(name, headings):
        shown = from_files(dict.fromkeys(headings))
        raise InputError(f'There is no column "{name}" for {flag}. The columns are {quoted(shown, 30)}.')
    if name and name not in headings and "," in name:
        for part in name.split(","):
            require_named(flag, part.strip(), headings)


def unit_of_time(heading: str) -> str | None:
    """As in "visit_day" or "Time (years)"."""
    words = key(heading).split("_")
    return next((unit for unit, spelt in _UNIT_WORDS.items() for word in words if re.fullmatch(spelt, word)), None)


def time_unit(word: str) -> str:
    """The usual spelling of a unit, if it is a known one."""
    initials = {"h": "hours", "d": "days", "w": "weeks", "m": "months", "y": "years"}
    return initials.get(key(word)) or unit_of_time(word) or word.strip()


def timed_subject(heading: str) -> str | None:
    """What a heading gives the time of: "death" for "date_of_death", "death_time" or "days_to_death"."""
    when = f"(?:{_WHEN}|{_UNIT}|t)"
    parts = re.fullmatch(f"{when}_(?:of_|to_)?(.+?)(?:_{_UNIT})?|(.+?)_{when}(?:_{_UNIT})?", stem(heading))
    parts = parts or re.fullmatch("(?:time|date)(.+)|(.+)(?:time|date|dt)", stem(heading))
    return "death" if stem(heading) == "dod" else (parts[1] or parts[2]) if parts else None


def same_cause(one: str, other: str) -> bool:
    return one == other or all(re.fullmatch(DEATH, each) for each in (one, other)) or other in (f"{one}ed", f"{one}d")


def _squeezed(words: str) -> str:
    return words.replace("_", "")
