"""Runs a `<driver python>` script, in a new interpreter or in a fork of a warm one, or a resident driver.

Whatever is imported here is there before the script begins, so its modules for scripts import very little.
"""
