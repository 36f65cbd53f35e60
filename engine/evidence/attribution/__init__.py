"""What in the inputs made a forecast, and whether that holds when they are masked."""
