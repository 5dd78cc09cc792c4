"""The functions that no caller invokes, named as in functions/."""
