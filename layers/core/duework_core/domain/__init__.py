"""The rules of the product. Pure, given `now`; imports no AWS library."""
