"""What a workspace must keep through any fault."""

from support.fields import contents

from meiyu.cache.doctor import examine
from meiyu.cache.models import ModelStore


def damage(root):
    return [found.message for found in examine(root) if found.level == "error"]


def leftovers(folder):
    """Unfinished files, and models that are not in use."""
    models = set(folder.glob("models/*/")) - {ModelStore(folder).in_use()}
    return [path.name for path in (*folder.rglob(".meiyu-partial-*"), *models)]


def weights(root):
    """The hash of each part of the model in use."""
    folder = ModelStore(root).in_use()
    assert folder, "the workspace has lost its model"
    return {name: digest for name, digest in contents(folder).items() if name != "card.json"}


def held(root):
    """Everything but saved results, drafts, unfinished files and the ledger, which each issue rewrites."""
    spare = ("results", ".draft", ".meiyu-partial-", "issued.json")
    return {
        name: digest for name, digest in contents(root).items() if not any(word in name for word in spare)
    }
