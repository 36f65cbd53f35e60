"""The pieces that panes and dialogs are built from, named for what the user sees."""
