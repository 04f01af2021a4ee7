"""Reading a report, and cohorts that strain one."""

import html
import re

import numpy as np

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.cox import Cox
from tests.explanation.known_model import visits

MARKUP = '<img src="a">{{1}}</style>&amp;'


def text(page):
    """What a reader sees."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.partition("<body>")[2])).split())


def named(causes, prefix, more_covariates=0):
    """A model and its cohort, in which every id, cause, covariate, category and name starts with the prefix."""
    table = visits().assign(**{f"x{k}": np.cos(np.arange(180) * (k + 2)) for k in range(more_covariates)})
    table["event"] = (prefix + (table["id"] // 2 % causes).astype(str)).where(table["id"] % 2 == 0, "censored")
    table[["id", "ward"]] = prefix + table[["id", "ward"]].astype(str)
    table = table.rename(columns={name: prefix + name for name in table.columns[4:]})
    cohort = Cohort.from_tidy(table, name=prefix, clock=prefix, time_unit="years")
    return Cox(ridge=1).fit(cohort), cohort
