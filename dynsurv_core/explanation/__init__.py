"""What drives a model's risks. It knows a model by its contract alone."""
