"""What the current branch changes, which is what its author most likely wants to compare."""

from armrunner.commands.init.detect.finding import Finding
from armrunner.commands.init.detect.folder import Folder
from armrunner.git.command import Git

_MAIN_BRANCHES = ("main", "master", "origin/HEAD", "origin/main", "origin/master")


def changed_paths(folder: Folder) -> list[str]:
    """The paths that differ from where the branch left the main one, those not yet committed included."""
    git = Git(folder.path)
    base = next(filter(None, (git.maybe("merge-base", "HEAD", branch) for branch in _MAIN_BRANCHES)), None)
    if not (base := base or git.maybe("rev-parse", "--verify", "--quiet", "HEAD")):
        return []  # with no commit, every file is new
    # Plumbing, as `git diff` may write the user's index. It also lists files that were only touched.
    committed = git.paths("diff-tree", "-r", "--name-only", "--relative", "-z", base, "HEAD")
    staged = git.paths("diff-index", "--cached", "--name-only", "--relative", "-z", "HEAD")
    return [*committed, *staged, *git.paths("ls-files", "-z", "--modified", "--others", "--exclude-standard")]


def most_changed_first(findings: list[Finding], changed: list[str]) -> list[Finding]:
    """A changed path counts for the findings that name it most closely. Their order breaks ties."""

    def closeness(finding: Finding, path: str) -> int:
        return max((len(place) for place in finding.places if f"{path}/".startswith(f"{place}/")), default=0)

    counts = [0] * len(findings)
    for path in changed:
        each = [closeness(finding, path) for finding in findings]
        counts = [count + (0 < close == max(each)) for count, close in zip(counts, each, strict=True)]
    return [findings[index] for index in sorted(range(len(findings)), key=lambda index: -counts[index])]
