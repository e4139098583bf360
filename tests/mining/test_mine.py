import os
import shutil
import sys

import pandas as pd
import pytest
from repositories import Repo, code, grown

import sdpkit
from sdpkit import DataError, UsageError, cli
from sdpkit.data import check_labels, expand, load_all, load_pairs
from sdpkit.mining import _sources
from sdpkit.mining._git import Commit
from sdpkit.mining._past import sounds_like_a_fix

posix = pytest.mark.skipif(sys.platform != "linux", reason="needs any bytes in a file's name")


def mine(repo, **options):
    return sdpkit.mine(getattr(repo, "path", repo), **{"n_jobs": None} | options)


def counts(repo, **options):
    """Return each file's changes and fixes up to HEAD."""
    head = mine(repo, **options).head
    return {row.Index: (row.changes_before, row.fixes_before) for row in head.itertuples()}


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit("Start", files={"a.py": code("a"), "b.py": code("b", 3)})
    return repo


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return grown(tmp_path_factory.mktemp("large") / "shop")


def test_a_table_holds_the_past_and_is_labelled_by_the_next_period(repo):
    repo.commit("Fix a crash", "a.py", on="2020-03-01", author="two")
    repo.commit("Tidy", files={"c.py": "import os\n\n# A remark\n"}, on="2020-06-30")
    repo.commit("Fix it", "b.py", on="2020-07-02")
    repo.commit("Fix it again", "b.py", "new.py")
    repo.commit("Add more", "a.py")
    repo.commit("Fix too late", "a.py", on="2021-02-01")
    tables, head, _ = mine(repo, months=6, n_jobs=1)
    assert list(tables) == ["shop-2020-07-01"] and "bugs" not in head
    table = tables["shop-2020-07-01"]
    assert table["bugs"].to_dict() == {"a.py": 0, "b.py": 2, "c.py": 0}
    expected = {"loc": 13, "functions": 6, "complexity": 12, "max_complexity": 2}
    expected |= {"changes_before": 2, "recent_fixes": 1, "authors_before": 2, "idle_days": 121}
    assert table.loc["a.py", list(expected)].to_dict() == expected
    assert table.loc["a.py", "past_fixes_faded"] == pytest.approx(0.5 ** (121 / 1095), abs=1e-4)
    assert table.loc["c.py", ["loc", "code_lines", "imports", "age_days"]].tolist() == [2, 1, 1, 0]


def test_later_commits_cannot_change_an_earlier_snapshot(repo):
    repo.git("branch", "slow")
    repo.commit("Fix a", "a.py", "b.py", on="2020-05-01")
    repo.git("tag", "v1")
    alone = mine(repo).head
    repo.git("checkout", "slow")
    repo.commit(
        "Fix, written early and merged late",
        files={"b.py": "y = 1\n" + code("b", 3)},
        on="2020-02-01",
    )
    repo.git("checkout", "main")
    repo.git("merge", "--no-ff", "-m", "Merge", "slow", on="2020-08-01")
    repo.git("mv", "a.py", "z.py")
    repo.commit("Move", files={".mailmap": "X <x@example.org> <one@example.org>\n"})
    repo.commit("Fix with a wrong clock", "z.py", "a.py", on="2019-01-01")
    repo.commit("Go on", files={".gitattributes": "* binary\n"}, on="2020-12-01")
    repo.git("tag", "v2")
    table = mine(repo, tags="v*").tables["shop-v1"]
    assert table.pop("bugs").to_dict() == {"a.py": 1, "b.py": 1}
    pd.testing.assert_frame_equal(table, alone)


def test_every_snapshot_is_what_mining_at_its_commit_gives(large, tmp_path):
    shutil.copytree(large.path, tmp_path / "shop")
    for name, table in mine(large, last=3).tables.items():
        commit = large.git("rev-list", "-1", f"--before={name[-10:]}T00:00:00Z", "main")
        (tmp_path / "shop/.git/HEAD").write_text(commit)
        pd.testing.assert_frame_equal(table.drop(columns="bugs"), mine(tmp_path / "shop").head)


def test_history_follows_a_rename_and_not_the_name(repo):
    repo.commit("Fix a", "a.py")
    repo.git("branch", "side")
    repo.git("mv", "a.py", "moved.py")
    repo.commit("Fix the layout")
    repo.git("checkout", "side")
    repo.commit("Fix under the old name", "a.py")
    repo.git("checkout", "main")
    repo.git("merge", "-m", "Merge the fix", "side")
    repo.commit("Reuse the name", files={"a.py": code("other")})
    assert counts(repo) == {"a.py": (1, 0), "b.py": (1, 0), "moved.py": (3, 2)}


@pytest.mark.parametrize("how", ["merge", "squash", "cherry-pick", "revert"])
def test_a_fix_counts_once(repo, how):
    repo.git("checkout", "-b", "side")
    fix = repo.commit("Fix a", "a.py")
    repo.git("checkout", "main")
    if how == "squash":
        repo.git("merge", "--squash", "side")
        repo.commit("Fix a (#1)")
    if how == "cherry-pick":
        repo.commit("Add a line on top", files={"a.py": "y = 1\n" + code("a")})
        repo.git("cherry-pick", fix)
    repo.git("merge", "--no-ff", "-m", "Merge the bug fix", "side")
    if how == "revert":
        repo.git("revert", "--no-edit", fix)
        repo.git("revert", "--no-edit", "HEAD")
    assert counts(repo)["a.py"] == (2 + (how == "cherry-pick"), 1)


def test_commits_of_one_second_and_one_message_are_not_copies(repo):
    for line in "xyz":
        repo.commit("Fix", files={"a.py": line}, on="2020-02-01")
    assert counts(repo)["a.py"] == (4, 3)


def test_sweeping_commits_and_reformatting_do_not_count(repo):
    repo.commit("Fix the licence headers", "a.py", *(f"m{i}.py" for i in range(30)))
    repo.commit("Reformat and fix long lines", "a.py", "b.py")
    assert counts(repo)["a.py"] == (1, 0)


@pytest.mark.parametrize(
    ("message", "expected"),
    {
        "Fix a crash in the parser": True,
        "fix(core): close the file": True,
        "ZK-12: NPE when the node is gone": True,
        "Bugfix for empty carts": True,
        "Add a prefix to the debug fixture": False,
        "Fix a typo": False,
        "fix(docs): dead link": False,
        "feat: report a crash": False,
        "Add carts\n\nFixes #12": False,
    }.items(),
)
def test_what_sounds_like_a_fix(message, expected):
    assert sounds_like_a_fix(Commit([], 0, "", "", message, [])) == expected


def test_a_team_can_say_what_its_fixes_are(repo):
    repo.commit("Fix a", "a.py")
    own = repo.commit("Mend b\n\nIncident: 7", "b.py")
    repo.git("checkout", "-b", "side")
    repo.commit("Try", "a.py")
    repo.commit("Try again", "a.py")
    repo.git("checkout", "main")
    repo.git("merge", "--no-ff", "-m", "Merge hotfix/a", "side")
    merge = repo.git("rev-parse", "HEAD")
    assert counts(repo, fix_pattern=r"^incident: \d") == {"a.py": (4, 0), "b.py": (2, 1)}
    both = {"a.py": (3, 1), "b.py": (2, 1)}  # the merged branch is one fix
    assert counts(repo, fix_commits=[own[:8].upper(), merge]) == both
    assert "not in this history: 1." in mine(repo, fix_commits=[own, "0" * 40]).notes[-1]
    for options, cause in [
        ({"fix_commits": ["0" * 40]}, "none of the listed"),
        ({"fix_commits": ["BUG-7"]}, "digits of a hash"),
        ({"fix_pattern": "("}, "no regular expression"),
        ({"months": 0}, "months must be"),
        ({"months": 3, "tags": "*"}, "not both"),
        ({"tags": "v*"}, "two release tags"),
    ]:
        with pytest.raises(UsageError, match=cause):
            mine(repo, **options)


def test_only_the_projects_own_source_is_taken(repo):
    own = ["src/main/java/com/example/demo/Contest.java", "lib/latest/io.rs", "lib/app.ex", "x.h"]
    other = ["tests/x.py", "a_test.go", "App.Tests/A.cs", "src/androidTest/A.kt", "src/ATest.java"]
    other += ["docs/conf.py", "vendor/x.c", "ui/node_modules/x.js", "x.min.js", "x_pb2.py", "x.md"]
    generated = {"g.go": "// Code generated by x. DO NOT EDIT.\n", "packed.js": "x=1;" * 5000}
    repo.commit("Add", *own, *other, files=generated)
    assert set(counts(repo)) == {"a.py", "b.py", *own}
    chosen = counts(repo, include=["tests", "g.go"], exclude=["*.h", "lib\\", "./src"])
    assert set(chosen) == {"a.py", "b.py", "tests/x.py", "g.go"}
    assert set(counts(repo.path / "src")) == {own[0]}


@posix
def test_paths_and_messages_can_hold_any_bytes(repo):
    names = ["sp ace.py", "t\tab.py", "new\nline.py", 'q"uote.py', "-dash.py", ":colon.py", "é.py"]
    latin = os.fsdecode(b"caf\xe9.py")
    (repo.path / "link.py").symlink_to("a.py")
    repo.commit("Add", *names, latin)
    repo.commit(os.fsdecode(b":100644 fix \xff\x1b[2J\n\n:more"), *names, latin)
    expected = dict.fromkeys([*names, r"caf\xe9.py"], (2, 1)) | {"a.py": (1, 0), "b.py": (1, 0)}
    assert counts(repo) == expected


@posix
def test_settings_change_nothing_and_nothing_is_run_or_written(repo, tmp_path, monkeypatch):
    repo.git("mv", "a.py", "é.py")
    repo.commit("Fix é", "é.py", files={".gitattributes": "* diff=own filter=own\n"})
    plain, ran = mine(repo), f"touch {tmp_path / 'ran'}"
    settings = (
        f"[core]\nfsmonitor={ran}\npager={ran}\nabbrev=4\n[diff]\nrenames=false\nexternal={ran}\n"
        f'[diff "own"]\ntextconv={ran}\n[filter "own"]\nsmudge={ran}\nclean={ran}\n'
        "[log]\nshowSignature=true\n[i18n]\nlogOutputEncoding=UTF-16\n[color]\nui=always\n"
    )
    with (repo.path / ".git/config").open("a") as config:
        config.write(settings)
    (tmp_path / ".gitconfig").write_text(settings)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_DIR", str(tmp_path))  # as in a hook
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    other = mine(repo)
    pd.testing.assert_frame_equal(other.head, plain.head)
    assert other.notes == plain.notes
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_bare_clones_work_trees_and_other_hashes_are_read(repo, tmp_path):
    repo.git("clone", "--bare", ".", tmp_path / "shop.git")
    repo.git("worktree", "add", tmp_path / "tree")
    (repo.path / "a.py").write_text("not committed")
    longer = Repo(tmp_path / "longer", "--object-format=sha256")
    longer.commit("Start", files={"a.py": code("a"), "b.py": code("b", 3)})
    for path in ("shop", "shop.git", "tree", "longer"):
        assert mine(tmp_path / path).head["loc"].to_dict() == {"a.py": 12, "b.py": 6}


def test_a_partial_clone_does_without_large_files_and_fetches_nothing(repo, tmp_path):
    repo.commit("Add", files={"huge.py": code("huge", 500)})
    repo.git("mv", "huge.py", "vast.py")
    repo.git("mv", "a.py", "c.py")
    repo.commit("Fix and move", "vast.py", "c.py")
    repo.git("config", "uploadpack.allowFilter", "true")
    for name, kind in {"small": "limit=5k", "none": "none"}.items():
        repo.git("clone", "--bare", f"--filter=blob:{kind}", repo.path.as_uri(), tmp_path / name)
    before = set(tmp_path.rglob("*"))
    assert counts(tmp_path / "small") == {"b.py": (1, 0), "c.py": (2, 1)}
    with pytest.raises(DataError, match="without --filter"):
        mine(tmp_path / "none")
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("command", ["rank", "mine --out out"])
def test_what_cannot_be_read_gets_one_message(repo, tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    repo.commit("More", "a.py")
    repo.git("clone", "--depth=1", repo.path.as_uri(), tmp_path / "shallow")
    Repo(tmp_path / "empty")
    Repo(tmp_path / "prose").commit("Write", "README.md", "tests/test_a.py")
    (tmp_path / "plain").mkdir()
    causes = {"shallow": "--unshallow", "empty": "no commit", "prose": "no source files"}
    for name, cause in (causes | {"plain": "not a git repository", "shop": "PATH"}).items():
        if name == "shop":
            monkeypatch.setenv("PATH", "")
        assert cli.main([*command.split(), name]) == 1
        out, error = capsys.readouterr()
        assert not out and cause in error and name in error and error.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_tags_on_release_branches_give_a_table_for_each_line_of_releases(repo):
    repo.git("checkout", "-b", "stable")
    repo.commit("Prepare", "b.py")
    repo.git("tag", "-a", "-m", "Release", "rel/shop-1.9.0")
    repo.commit("Patch", "b.py")
    repo.git("tag", "rel/shop-1.9.1")
    repo.git("checkout", "main")
    for tag in ("1.10.0rc1", "1.10.0", "2.0.0"):
        repo.commit("Fix a", "a.py")
        repo.git("tag", f"rel/shop-{tag}")
    tables = mine(repo, tags="*").tables
    found = {
        name: (t.loc["a.py", "bugs"], t.loc["b.py", "changes_before"]) for name, t in tables.items()
    }
    assert found == {"shop-1.9.0": (2, 2), "shop-1.10.0": (1, 1)}
    repo.git("tag", "zebra", "main~3")
    repo.git("tag", "apple", "main~1")
    repo.git("tag", "mango", "main")
    assert list(mine(repo, tags="[zam]*").tables) == ["shop-1", "shop-3"]


def test_lizard_reads_each_content_once(large, monkeypatch):
    read, analyse = [], _sources.lizard.analyze_file.analyze_source_code
    monkeypatch.setattr(
        _sources.lizard.analyze_file,
        "analyze_source_code",
        lambda path, source: read.append(source) or analyse(path, source),
    )
    rows = sum(map(len, mine(large, months=1, last=4, n_jobs=1).tables.values()))
    assert 40 < len(set(read)) == len(read) < rows


@pytest.mark.slow
def test_workers_give_the_same_tables(tmp_path):
    repo = grown(tmp_path / "shop", 200, 120)
    one, two = (pd.concat(mine(repo, n_jobs=n_jobs).tables) for n_jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)


def test_the_command_writes_tables_that_experiments_accept(large, tmp_path, capsys):
    command = ["mine", str(large.path), "--out", str(tmp_path)]
    assert cli.main(command) == 0
    files, mined = expand([tmp_path]), mine(large, n_jobs=1).tables
    data = load_all(files)
    assert [each.name for each in data] == list(mined) and len(load_pairs([files[:2]])) == 1
    for each, table in zip(data, mined.values(), strict=True):
        check_labels(each)
        assert (each.project, each.label, each.named_by) == ("shop", "bugs", "path")
        pd.testing.assert_frame_equal(
            each.X, table.drop(columns="bugs"), check_dtype=False, check_names=False
        )
    written = capsys.readouterr().out + "".join(p.read_text() for p in tmp_path.iterdir())
    assert "such as: Fix a crash" in written and "example.org" not in written
    assert "Author" not in written


def test_a_rerun_keeps_an_edited_table_apart(large, tmp_path, capsys):
    command = ["mine", str(large.path), "--out", str(tmp_path), "--last", "1"]
    assert cli.main(command) == cli.main([*command, "--exclude", "app/p0"]) == 0
    (table,) = tmp_path.iterdir()
    table.write_text(edited := table.read_text() + "mine\n")
    assert cli.main(command) == 0
    (kept,) = tmp_path.glob("edited-*/*")
    assert kept.read_text() == edited and str(kept) in capsys.readouterr().out
    assert expand([tmp_path]) == [str(table)]


def test_a_snapshot_with_too_few_fixes_lies_apart(repo, tmp_path, capsys):
    command = ["mine", str(repo.path), "--out", str(tmp_path / "out")]
    assert cli.main(command) == 1 and "too short" in capsys.readouterr().err
    repo.commit("Add", "a.py", on="2020-02-15")
    repo.commit("Add", "a.py", on="2020-03-15")
    assert cli.main(command) == 0
    (table,) = tmp_path.glob("out/*/*.csv")
    assert table.name == "shop-2020-02-01.csv" and not sdpkit.load(table).y.any()


def test_two_folders_of_one_repository_give_tables_of_different_names(tmp_path):
    (repo := grown(tmp_path / "shop", commits=200)).git("reset", "--hard", "main")
    first, second = (set(mine(repo.path / "app" / folder).tables) for folder in ("p0", "p1"))
    assert first and not first & second and min(first).startswith("shop-app-p0-2020")
