"""Run armrunner, and write the page and the comment's text. This is the one step that uses providers' keys."""

import os
import subprocess
import sys
from pathlib import Path

from action.checkout_token import checkout_token_hidden
from action.environment import is_plain, keep_only
from action.flags import as_arguments, flags_for
from action.job import Job
from action.keys import key_variables
from action.recording import shares_responses, why_unfit
from action.workflow import GIVEN, annotate, given, log_as_text, set_outputs
from armrunner.errors import USAGE
from armrunner.planning.plan import new_settings
from armrunner.processes.setup_command import KEEP_FROM_SETUP
from armrunner.providers.secrets import secrets_in
from armrunner.settings.flags import Flags
from armrunner.settings.project import Project
from armrunner.store.folder import RunFolder

_ARMRUNNER = (sys.executable, "-I", "-X", "utf8", "-m", "armrunner")
_TOKENS = ("GITHUB_TOKEN", "GH_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "ACTIONS_RUNTIME_TOKEN")
_CHANNELS = ("GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STATE")
"""The files through which a program can change the later steps, one of which has the token."""


def main() -> None:
    job = Job.read()
    keep_only(lambda name: _is_for_the_run(name, job))
    os.chdir(job.cwd)
    project = Project.find(job.cwd)
    with checkout_token_hidden(job.cwd):
        flags, env = flags_for(job, project), _environment(project)
        settings = new_settings(project, flags)
        if job.kind == "record" and not shares_responses(settings):
            annotate("notice", "Nothing was recorded, as a scripted or uncoupled run has no responses to share.")
            return
        if job.kind == "compare" and shares_responses(settings):
            if reason := why_unfit(job.recording, settings, project):
                annotate("notice", f"The run uses no recording. {reason}")
            else:
                flags = {**flags, "recording": str(job.recording)}
        status, run = _run(flags, env), RunFolder(job.run)
        if status == USAGE and flags["recording"] and not run.holds_a_run:  # so nothing has been spent
            annotate("notice", "The run was refused, and is tried again without the base branch's recording.")
            status = _run({**flags, "recording": ""}, env)
        set_outputs(status=status, recorded=job.kind == "record" and run.has_requests)
        if run.holds_a_run:
            set_outputs(run=job.run)
            if job.kind == "compare":
                _report(job, "comment", job.comment, env)
            if _report(job, "html", job.page, env):
                set_outputs(page=job.page, page_name=job.page.name)


def _is_for_the_run(name: str, job: Job) -> bool:
    if name in (*_TOKENS, *given("token_variables").split()):
        return False
    if job.kind != "untrusted" or name.startswith(GIVEN):
        return True
    return is_plain(name) and not secrets_in({name: os.environ[name]})


def _environment(project: Project) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if name not in _CHANNELS and not name.startswith(GIVEN)}
    withheld = [*key_variables(project.config), env.get(KEEP_FROM_SETUP, "")]
    return env | {"PATH": given("search_path"), KEEP_FROM_SETUP: ",".join(withheld)}


def _run(flags: Flags, env: dict[str, str]) -> int:
    with log_as_text():  # one stream, as the runner keeps no order between two
        command = [*_ARMRUNNER, *as_arguments(flags)]
        return subprocess.run(command, env=env, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT).returncode


def _report(job: Job, format_name: str, path: Path, env: dict[str, str]) -> bool:
    command = [*_ARMRUNNER, "report", str(job.run), f"--format={format_name}"]
    done = subprocess.run(command, env=env, capture_output=True)
    if done.returncode:
        annotate("warning", f"`report --format {format_name}` failed: {done.stderr.decode(errors='replace')}")
    else:
        path.write_bytes(done.stdout)
    return not done.returncode
