"""Which files of a repository are its own source code, and their metrics."""

import re
from fnmatch import fnmatchcase
from functools import cache
from pathlib import PurePosixPath

import lizard
import pandas as pd
from joblib import Parallel, delayed

from sdpkit.mining._git import Repository

OTHER_LANGUAGES = (".clj", ".ex", ".hs", ".hxx", ".jl", ".mts", ".pyx")  # than lizard's
_reader = cache(lizard.get_reader_for)
_FOLDERS = re.compile(
    r"(^|/)(\.[^/]*|t|specs?|e2e|testing|test[-_]?(data|utils?|suite)|_*(fixture|mock)s?_*"
    r"|([^/]*[-_.]|unit|(?-i:[a-z]+(?=T)))?tests?_*|docs?|documentation|examples?|samples?|demos?"
    r"|bench(es|marks?)?|_?vendor(ed)?|(third|3rd)[-_]?party|deps|extern(al)?|node_modules"
    r"|site-packages|venv|pods|dist|_*generated_*)/",
    re.IGNORECASE,
)
_PACKAGES = re.compile(r"(^|/)(src/main|com|org)/.*")  # com/example/demo is no example
_NAMES = re.compile(
    r"(^|/)(test[-_][^/]*|tests?|conftest)\.\w+$|\.(feature|gradle)$"
    r"|([-_.](tests?|unittest|spec|min|pb|pb2|pb2_grpc|generated)|\.[Dd]esigner|\wTests?)\.\w+$"
)
_GENERATED = re.compile(
    rb"(?im)^\W+(?:@generated|.*\bgenerated\b.*\bdo not (edit|modify)|do not edit.*generated"
    rb"|(this (file|code) (is|was) )?(auto-?|automatically )generated\b)"
)
_IMPORTS = re.compile(rb"(?m)^[ \t]*(?:import|from|#[ \t]*include|using|use|require)\b")


class Sources:
    """Finds the source files of a commit, and measures each distinct content once."""

    def __init__(self, repository: Repository, include: list[str], exclude: list[str]) -> None:
        self.repository, self.include, self.exclude = repository, include, exclude
        self.is_source = cache(self._is_source)
        self._measured: dict[tuple[str, str, bool], dict[str, int]] = {}

    def _is_source(self, path: str) -> bool:
        if _matches(path, [*self.include, *self.exclude]):
            return not _matches(path, self.exclude)
        inside = path.removeprefix(self.repository.folder)
        foreign = _FOLDERS.search(_PACKAGES.sub("/", inside)) or _NAMES.search(path)
        return not foreign and bool(path.endswith(OTHER_LANGUAGES) or _reader(_kind(path)))

    def metrics(self, commit: str, n_jobs: int | None = None) -> pd.DataFrame:
        """Return a row for each source file of a commit. With `n_jobs`, lizard takes part."""
        files = self.repository.files(commit)
        paths = [p for p in files if p.startswith(self.repository.folder) and self.is_source(p)]
        keys = [(files[path], _kind(path), bool(n_jobs)) for path in paths]
        new = list(set(keys) - self._measured.keys())
        work = zip(self.repository.contents([key[0] for key in new]), new, strict=True)
        parallel = Parallel(n_jobs if n_jobs and len(new) > 50 else 1)
        measured = parallel(delayed(_measure)(content, *key[1:]) for content, key in work)
        self._measured.update(zip(new, measured, strict=True))
        rows = {path: self._measured[key] for path, key in zip(paths, keys, strict=True)}
        rows = {p: r for p, r in rows.items() if not r["generated"] or _matches(p, self.include)}
        return pd.DataFrame.from_dict(rows, "index").iloc[:, 1:].rename_axis("path")


def _matches(path: str, patterns: list[str]) -> bool:
    """Say whether a pattern fits the path or one of its folders. Either slash divides them."""
    plain = (each.replace("\\", "/").removeprefix("./").rstrip("/") for each in patterns)
    return any(fnmatchcase(path, each) or fnmatchcase(path, f"{each}/*") for each in plain)


def _kind(path: str) -> str:
    return "file" + PurePosixPath(path).suffix


def _measure(content: bytes, kind: str, with_lizard: bool) -> dict[str, int]:
    lines = sum(map(bool, map(bytes.strip, content.splitlines())))
    minified = len(content) > 5000 + 200 * lines
    generated = minified or bool(_GENERATED.search(content[:2000]))
    facts = {"generated": generated, "loc": lines, "imports": len(_IMPORTS.findall(content))}
    facts["vocabulary"] = len(set(content.split()))
    if not (with_lizard and _reader(kind)) or minified:
        return facts
    source = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    file = lizard.analyze_file.analyze_source_code(kind, source)
    branches = [function.cyclomatic_complexity for function in file.function_list]
    facts |= {"code_lines": file.nloc, "tokens": file.token_count, "functions": len(branches)}
    return facts | {"complexity": sum(branches), "max_complexity": max(branches, default=0)}
