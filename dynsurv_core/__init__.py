"""Each patient's risk of competing outcomes, updated at every visit."""
