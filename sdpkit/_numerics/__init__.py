"""The numerical code that several subpackages share."""
