"""The versions of the peers."""

from scripts.install_agents import NPM_PACKAGES

INSPECT_PIN = "inspect-ai==0.3.298"
PROMPTFOO_PIN = "promptfoo@0.126.0"
PI_PIN = NPM_PACKAGES["pi"]
LITELLM_PIN = "litellm[proxy]==1.108.22"
