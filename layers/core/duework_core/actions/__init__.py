"""What callers and operators ask for, with a file for each noun. It knows no HTTP.

An action reads rows from `store`, asks `domain` what should happen, saves the result, and returns a response model.
"""
