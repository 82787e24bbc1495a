"""The credentials of AWS and Google Cloud, which the CLIs' libraries look for under HOME."""

import io
import shutil
from collections.abc import Mapping
from pathlib import Path

from armrunner.agents.credentials.credential import Credential, CredentialError, display_path
from armrunner.agents.credentials.sources import first_set, output_of
from armrunner.agents.files import parse_object, text_of, users_folder
from armrunner.events.fields import text

_Profiles = dict[str, dict[str, str]]
_GOOGLE_LOGIN = "application_default_credentials.json"
# Profiles with these keys write to ~/.aws/sso or the like, or run a program that needs the user's home.
_RESOLVED_OUTSIDE = ("sso_session", "sso_start_url", "login_session", "credential_process", "web_identity_token_file")
_EXPORTED_KEYS = {
    "aws_access_key_id": "AccessKeyId",
    "aws_secret_access_key": "SecretAccessKey",
    "aws_session_token": "SessionToken",
}


def cloud_credential(provider: str, env: Mapping[str, str]) -> Credential | None:
    if provider.startswith("google-vertex"):
        return google_credential(env)
    return aws_credential(env) if provider == "amazon-bedrock" else None


def google_credential(env: Mapping[str, str]) -> Credential:
    """Return Google Cloud's login. It can be copied whole, as its refresh token works more than once."""
    named = env.get("GOOGLE_APPLICATION_CREDENTIALS")
    path = Path(named) if named else users_folder("CLOUDSDK_CONFIG", ".config/gcloud") / _GOOGLE_LOGIN
    if content := text_of(path):
        return Credential(
            f"Google Cloud's login in {display_path(path)}", files={f"home/.config/gcloud/{_GOOGLE_LOGIN}": content}
        )
    if named:
        raise CredentialError(f"GOOGLE_APPLICATION_CREDENTIALS names {named}, which cannot be read. Correct it.")
    key = first_set(env, "GOOGLE_CLOUD_API_KEY", "GOOGLE_API_KEY")
    return Credential(key or "this machine's own Google Cloud identity, if it has one")


def aws_credential(env: Mapping[str, str]) -> Credential:
    """Return the AWS credential, with only the user's profile that is in use."""
    name = env.get("AWS_PROFILE", "default")
    profiles = _with_its_sources(name, _profiles(env))
    key = first_set(env, "AWS_BEARER_TOKEN_BEDROCK", *([] if "AWS_PROFILE" in env else ["AWS_ACCESS_KEY_ID"]))
    region = {setting: value for setting, value in profiles.get(name, {}).items() if setting == "region"}
    if key:
        profiles = {name: region}
    elif not profiles and "AWS_PROFILE" in env:
        raise CredentialError(f"AWS_PROFILE names '{name}', and there is no such profile. Correct it.")
    elif not profiles:
        return Credential("this machine's own AWS identity, if it has one")
    elif any(setting in profile for profile in profiles.values() for setting in _RESOLVED_OUTSIDE):
        profiles = {name: region | _exported_keys(name)}
    config = {each if each == "default" else f"profile {each}": profile for each, profile in profiles.items()}
    files = {"home/.aws/config": _as_ini(config), "home/.aws/credentials": _as_ini(profiles)}
    return Credential(key or f"the AWS profile '{name}'", files=files)


def _profiles(env: Mapping[str, str]) -> _Profiles:
    import configparser  # slow, and seldom needed

    profiles: _Profiles = {}
    for variable, name in (("AWS_CONFIG_FILE", "config"), ("AWS_SHARED_CREDENTIALS_FILE", "credentials")):
        path = Path(env.get(variable, f"~/.aws/{name}")).expanduser()
        parser = configparser.RawConfigParser(strict=False)
        try:
            parser.read(path, encoding="utf-8-sig")
        except (configparser.Error, UnicodeError) as error:
            raise CredentialError(f"{display_path(path)} is not a valid file of AWS profiles. Correct it.") from error
        for section in parser.sections():
            profiles.setdefault(section.removeprefix("profile ").strip(), {}).update(parser[section])
    return profiles


def _with_its_sources(name: str, profiles: _Profiles) -> _Profiles:
    chain: _Profiles = {}
    while name in profiles and name not in chain:
        chain[name] = profiles[name]
        name = profiles[name].get("source_profile", "")
    return chain


def _exported_keys(profile: str) -> dict[str, str]:
    if not shutil.which("aws"):
        raise CredentialError(
            f"The AWS profile '{profile}' gets its keys from a sign-in or a program, which a trial cannot reach. "
            "Install the AWS CLI, or export AWS_BEARER_TOKEN_BEDROCK."
        )
    command = ["aws", "configure", "export-credentials", "--profile", profile]
    keys = parse_object(output_of(command, f"`{' '.join(command)}`"))
    return {setting: text(keys[name]) for setting, name in _EXPORTED_KEYS.items() if name in keys}


def _as_ini(sections: _Profiles) -> str:
    import configparser

    parser, written = configparser.RawConfigParser(), io.StringIO()
    parser.read_dict(sections)
    parser.write(written)
    return written.getvalue()
