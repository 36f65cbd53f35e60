"""One year's members: the search for predictors, and the regressions on them."""
