"""Figures for print, drawn by matplotlib from the same results and maps that the terminal shows."""
