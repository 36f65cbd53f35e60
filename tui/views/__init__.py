"""Result objects as tables, maps, charts and JSON, shared by the commands, the app and the report."""
