"""A causal model as the judge."""
