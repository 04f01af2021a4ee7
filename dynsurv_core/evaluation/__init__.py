"""Whether a model can be trusted: metrics, their intervals, comparison, recalibration and search."""
