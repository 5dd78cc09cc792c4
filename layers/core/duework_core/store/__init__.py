"""The table's rows, and how they are read and written. It decides nothing: that is for `domain`.

A file that is named for a kind of row holds its attributes and its transitions. A transition returns a changed copy,
and `writes.save` stores it.
"""
