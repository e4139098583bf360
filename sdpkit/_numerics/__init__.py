"""The numerical code that several subpackages share.

numba's cache misses an edit to a kernel in another file. So a kernel calls across files only what
its definition fixes: `java.next_below` and `irls.solve_symmetric`.
"""
