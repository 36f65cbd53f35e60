"""The science: forecasts, their skill and the evidence for them."""
