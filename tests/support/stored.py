"""What a workspace must keep through any fault."""

from support.fields import contents

from meiyu.cache.doctor import examine
from meiyu.cache.workspace import Workspace


def damage(root):
    return [found.message for found in examine(root) if found.level == "error"]


def leftovers(folder):
    """Unfinished files, and models that are not in use."""
    models = [path.name for path in folder.glob("models/*/")]
    current = Workspace(folder).models.current() if models else None
    return [path.name for path in folder.rglob(".meiyu-partial-*")] + [m for m in models if m != current]


def weights(root):
    """The hash of each part of the model in use."""
    store = Workspace(root).models
    assert store.current(), "the workspace has lost its model"
    return {
        name: digest
        for name, digest in contents(store.folder / store.current()).items()
        if name != "card.json"
    }


def held(root):
    """Everything but saved results, drafts and unfinished files."""
    spare = ("results", ".draft", ".meiyu-partial-")
    return {
        name: digest for name, digest in contents(root).items() if not any(word in name for word in spare)
    }
