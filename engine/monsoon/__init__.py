"""The Afro-Asian monsoon ensemble: a search for precursors, 351 regressions on them, and their skill."""
