"""Tables, maps and charts drawn in characters. Nothing here knows what a forecast is."""
