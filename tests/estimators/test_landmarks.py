import numpy as np
import pytest

from dynsurv_core.estimators.histories import Histories
from dynsurv_core.estimators.landmarks import Followed


def test_drawn_landmarks_do_not_tell_how_soon_follow_up_ends():
    """Under a constant hazard, the time left is exponential from any honest landmark. From a last visit it is not."""
    rng = np.random.default_rng(0)
    end = rng.exponential(4, 20_000)
    counts = np.ceil(end).astype(int)
    times = np.concatenate([np.arange(count, dtype=float) for count in counts])
    histories = Histories(np.empty(0), np.empty(0), times, np.append(0, counts.cumsum()))
    followed = Followed(histories, end, np.ones(len(end), int))
    episodes = followed.draw(100_000, rng)
    assert np.average(episodes.remaining, weights=episodes.weight) == pytest.approx(4, rel=0.03)
    assert (np.floor(episodes.time) == times[episodes.visit]).all()
    assert followed.at_last_visits().remaining.mean() < 0.5
