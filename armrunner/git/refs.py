"""Resolving a ref that the user typed to a commit."""

import re

from armrunner.errors import UsageError, suggest
from armrunner.git.command import Git

_UNSHALLOW = "`git fetch --unshallow` (in GitHub Actions, `fetch-depth: 0`)"


def resolve_commit(git: Git, ref: str) -> str:
    """Return the full hash of a ref. `A...B` is the merge base of two refs, either of which defaults to HEAD."""
    if "..." not in ref:
        return _commit(git, ref)
    ends = [end or "HEAD" for end in ref.split("...", 1)]
    if base := git.maybe("merge-base", *(_commit(git, end) for end in ends)):
        return base
    if _is_shallow(git):
        raise UsageError(f"This shallow clone lacks the merge base of {' and '.join(ends)}. Run {_UNSHALLOW}.")
    raise UsageError(f"{' and '.join(ends)} have no common ancestor. Name a commit instead of '{ref}'.")


def find_commit(git: Git, ref: str) -> str | None:
    return git.maybe("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")


def _commit(git: Git, ref: str) -> str:
    if commit := find_commit(git, ref):
        return commit
    refs = git("for-each-ref", "--format=%(refname:short)").splitlines()
    if not refs and not find_commit(git, "HEAD"):
        raise UsageError(f"Unknown git ref '{ref}': {git.folder} has no commits yet. Commit once first.")
    if f"origin/{ref}" in refs:
        raise UsageError(f"Unknown git ref '{ref}'. Did you mean 'origin/{ref}'?")
    if _is_shallow(git):
        if re.search(r"[~^]|^[0-9a-f]{7,}$", ref):
            raise UsageError(f"This shallow clone has no '{ref}'. Fetch its history with {_UNSHALLOW}.")
        branch = ref.removeprefix("origin/")
        raise UsageError(
            f"This shallow clone has no '{ref}'. Fetch a branch with `git fetch origin {branch}:{ref}`, "
            f"and history with {_UNSHALLOW}."
        )
    raise UsageError(f"Unknown git ref '{ref}'. {suggest(ref, ['HEAD', *refs])}")


def _is_shallow(git: Git) -> bool:
    return git("rev-parse", "--is-shallow-repository") == "true"
