"""kill -9 at seeded moments of train (40), issue (30) and report (30).

Most moments are counted in changes to files and not in seconds, so they repeat on any machine and fall in
gaps of a few microseconds.
"""

import random
import shutil
import signal

import pytest
from support.fields import contents
from support.stored import damage, held, leftovers, weights

from meiyu.cache.workspace import Workspace

pytestmark = pytest.mark.slow
KILLED = -signal.SIGKILL
RETRAIN = ("train", "--seed", "1")


def restore(root, saved):
    shutil.rmtree(root)
    shutil.copytree(saved, root)


def test_training_that_is_killed_again_and_again_ends_in_the_same_model(meiyu, root, original):
    before, whole = held(root), meiyu.done(root, *RETRAIN)
    expected, moments, kills = weights(root), random.Random(0), 0
    while kills < 20:
        restore(root, original)
        for _ in range(40):
            timed = {"kill_after": moments.uniform(0, whole.seconds / 3)}
            counted = {"kill_at": moments.randrange(whole.changes // 3)}
            ended = meiyu(root, *RETRAIN, **(timed if kills % 2 else counted))
            if ended.status != KILLED:
                break
            kills += 1
            assert damage(root) == []
            assert before.items() <= held(root).items() or weights(root) == expected
        else:
            # On a busy machine every kill can land before a fold is done; a rerun left alone must finish.
            ended = meiyu(root, *RETRAIN)
        assert ended.status == 0
        assert (weights(root), leftovers(root)) == (expected, [])


@pytest.mark.parametrize("command", [("train",), RETRAIN], ids=["the same model", "another model"])
def test_a_kill_while_a_model_is_published_leaves_one_model_or_the_other(meiyu, root, tmp_path, command):
    old = weights(root)
    assert meiyu(root, *command, since="card.json", kill_at=0).status == KILLED
    drafted = shutil.copytree(root, tmp_path / "drafted")
    changes = meiyu.done(root, *command, since="card.json").changes
    new, moments = weights(root), random.Random(1)
    for tenth in range(10):
        restore(root, drafted)
        moment = moments.randrange(changes * tenth // 10, changes * (tenth + 1) // 10)
        assert meiyu(root, *command, since="card.json", kill_at=moment).status == KILLED
        assert damage(root) == []
        assert weights(root) in (old, new)
        # Whatever the killed run left is cleared by the next, even one that is itself stopped at its start.
        if tenth < 9:
            meiyu(root, *command, since="fold0-", kill_at=0)
            assert len(list(root.glob("models/*/"))) <= 2
        else:
            meiyu.done(root, *command)
            assert (weights(root), leftovers(root)) == (new, [])


def test_a_killed_issue_adds_a_whole_version_or_none(meiyu, root, original):
    command, before, moments = ("issue", "--start", "2020-05"), held(root), random.Random(2)
    changes = meiyu.done(root, *command).changes
    # The last changes are the record's own, and the ledger's.
    for moment in [*moments.sample(range(changes - 16), 14), *range(changes - 16, changes)]:
        restore(root, original)
        assert meiyu(root, *command, kill_at=moment).status == KILLED
        assert damage(root) == []
        assert before.items() <= held(root).items()
        versions = len(Workspace(root).issued.files())
        meiyu.done(root, *command)
        store = Workspace(root).issued
        (name,) = store.names()
        assert store.versions(name) == list(range(1, versions + 2))
        assert store.read(name, versions + 1)["points"] == store.read(name, 1)["points"]
        assert leftovers(root) == []


@pytest.mark.parametrize(("ending", "kills"), [("csv", 11), ("nc", 8), ("json", 5), ("html", 3), ("md", 3)])
def test_a_killed_report_leaves_the_earlier_one_or_a_whole_new_one(meiyu, root, tmp_path, ending, kills):
    path, before, moments = tmp_path / "out" / f"a.{ending}", held(root), random.Random(3)
    meiyu.done(root, "report", "-o", path)
    whole, size, saved = set(contents(path.parent)), path.stat().st_size, root / "results"

    def run(**faults):
        # The quick formats compute afresh, so that kills also fall while a result is being saved.
        if ending in ("csv", "nc"):
            shutil.rmtree(saved)
        path.write_text("earlier")
        return meiyu(root, "report", "-o", path, **faults)

    for moment in moments.sample(range(run().changes), kills):
        assert run(kill_at=moment).status == KILLED
        assert path.read_bytes() == b"earlier" or path.stat().st_size == size
        assert held(root) == before
        meiyu.done(root, "report", "-o", path)
        assert (path.stat().st_size, set(contents(path.parent)), leftovers(root)) == (size, whole, [])
