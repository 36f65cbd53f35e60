"""What the models take in and are fitted to: seasons on one grid, standardised by one fold."""
