"""`python -m meiyu.tui.cli`, which is how the app starts training."""

from . import main

main()
