"""The larger parts of the command line. They import nothing heavy until they run."""
