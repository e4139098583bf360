"""Checks of what users set: estimators' settings, reading options and notebook parameters."""
