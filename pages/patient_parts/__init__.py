"""The tabs of the Patient page."""
