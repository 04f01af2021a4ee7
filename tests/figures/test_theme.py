import numpy as np
import pytest

from dynsurv_core.cohort import Cohort
from dynsurv_core.explanation.attention import attention_groups
from dynsurv_core.explanation.contrasts import contrasts
from dynsurv_core.explanation.dependence import dependence_curve, for_cause, influence
from dynsurv_core.explanation.trajectory import trajectory
from dynsurv_core.figures.attention import means_figure, odds_figure, weights_figure
from dynsurv_core.figures.influence import dependence_figure, ranking_figure
from dynsurv_core.figures.theme import ATTENTION, CAUSE_COLOURS, NEUTRAL, cause_colours
from dynsurv_core.figures.trajectory import trajectory_figure
from tests.explanation.known_model import Known, visits


def luminance(colour):
    """As WCAG 2 defines it."""
    channels = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722] + 0.05


@pytest.mark.parametrize("colour", [*CAUSE_COLOURS, ATTENTION, NEUTRAL])
def test_every_colour_stands_out_in_both_themes(colour):
    assert min(luminance("#FFFFFF") / luminance(colour), luminance(colour) / luminance("#0E1117")) >= 3


def test_users_text_is_inert_in_every_figure():
    tag = "<a>%{z}"
    table = visits().assign(site=lambda table: tag + (table["id"] % 2).astype(str))
    table = table.assign(
        dose=table["dose"] * (1 + table["id"] % 2 * (table["time"] == 0)), id=tag + table["id"].astype(str)
    )
    cohort = Cohort.from_tidy(table, time_unit=tag, clock=tag, cause_labels={"death": tag, "relapse": tag})
    cohort = cohort.described(covariates=[each.but(label=tag, unit=tag) for each in cohort.covariates])
    model, words, colours = Known().fit(cohort), cohort.description, cause_colours(cohort.causes)
    groups = attention_groups(model, cohort)
    curve = dependence_curve(model, cohort, "site", [2]).table(2)
    figures = [
        trajectory_figure(trajectory(model, cohort, f"{tag}1", 2), words, colours, ["dose", "site", "never"]),
        ranking_figure(for_cause(influence(model, cohort, [2]).ranking(2), "death"), words, colours["death"]),
        dependence_figure(curve, words.covariate("site"), model.card.training.covariates["site"], words, colours),
        means_figure(contrasts(groups).continuous, words),
        odds_figure(contrasts(groups).binary, words),
        weights_figure(groups),
    ]
    for figure in figures:
        text = str(figure.to_dict())
        assert "&lt;a&gt;" in text
        assert "<a>" not in text
        assert "%{z}" not in text
