"""Real git repositories for the tests of mining and ranking."""

import os
import subprocess

import numpy as np
import pandas as pd

ENVIRONMENT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"} | {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in {"NAME": "Author One", "EMAIL": "one@example.org"}.items()
}


def code(name, functions=6):
    """Return Python source with two lines to a function, unlike that of any other name."""
    return "".join(
        f"def {name}_{i}(x):\n    return {name!r} if x else {i}\n" for i in range(functions)
    )


class Repo:
    """Each command runs a day after the last, or on the date `on`."""

    def __init__(self, path, *options):
        self.path, self.time = path, pd.Timestamp("2020-01-10")
        path.mkdir()
        self.git("init", "-q", "-b", "main", *options)

    def git(self, *arguments, on=None, given=None):
        self.time = pd.Timestamp(on) if on else self.time + pd.Timedelta(days=1)
        dates = dict.fromkeys(
            ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], f"@{self.time.timestamp():.0f} +0000"
        )
        environment = {"PATH": os.environ["PATH"]} | ENVIRONMENT | dates
        command = ["git", "-C", self.path, *arguments]
        done = subprocess.run(command, env=environment, input=given, capture_output=True)
        assert not done.returncode, done.stderr
        return done.stdout.decode(errors="replace").strip()

    def commit(self, message, *touched, on=None, files=None, author="one"):
        """Write `files`, add a line to each that is `touched`, and return the commit's hash."""
        added = {name: f"x = {self.time.value}, {name!a}\n" for name in touched}
        for mode, contents in {"wb": files or {}, "ab": added}.items():
            for name, content in contents.items():
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                with (self.path / name).open(mode) as file:
                    file.write(content.encode())
        self.git("add", "-A", on=on)
        by = f"--author=Author {author} <{author}@example.org>"
        self.git("commit", "-q", "--allow-empty", by, "-m", message, on=self.time)
        return self.git("rev-parse", "HEAD", on=self.time)


def grown(path, commits=600, files=40, days=2.0):
    """Return a repository in which a few files of middling size draw most of the fixes."""
    repo, rng = Repo(path), np.random.default_rng(0)
    contents = [code(f"m{i}", rng.integers(3, 30)) for i in range(files)]
    proneness, stream = rng.gamma(0.5, size=files), []
    for step in range(commits):
        fix = step and rng.random() < 0.3
        odds = proneness + (0.02 if fix else 1)
        touched = rng.choice(files, 2, p=odds / odds.sum()) if step else range(files)
        message = f"Fix a crash, number {step}" if fix else f"Add option {step}"
        when, who = int(1578657600 + step * days * 86400), rng.integers(5)
        stream.append(f"commit refs/heads/main\ncommitter Author{who} <author{who}@example.org> ")
        stream.append(f"{when} +0000\ndata {len(message)}\n{message}\n")
        for i in touched:
            lines = contents[i].splitlines(keepends=True)
            contents[i] = "".join([*lines[:-1], f"    return {step}\n"])
            stream.append(
                f"M 644 inline app/p{i % 4}/m{i}.py\ndata {len(contents[i])}\n{contents[i]}\n"
            )
    repo.git("fast-import", "--quiet", given="".join(stream).encode())
    return repo
