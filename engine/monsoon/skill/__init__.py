"""Which members are picked, how they score, and what they are compared with."""
