"""Headless reports: HTML, Markdown, JSON, CSV and NetCDF."""

from .write import ENDINGS, check_path, write_page, write_report

__all__ = ["ENDINGS", "check_path", "write_page", "write_report"]
