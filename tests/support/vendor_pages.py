"""What the CLIs ask their vendors before a model call, and the least that satisfies them."""

ACCOUNT = "account-dummy"
_COPILOT = "api.individual.githubcopilot.com"

PAGES = {
    "chatgpt.com/backend-api/wham/accounts/check": {
        "accounts": [
            {
                "id": ACCOUNT,
                "workspace_backend_origin": "https://chatgpt.com",
                "account_routing_override": "NO_CONSTRAINT",
            }
        ],
    },
    "chatgpt.com/backend-api/codex/models": {"models": []},
    "oauth2.googleapis.com/tokeninfo": {"expires_in": 3600, "scope": "https://www.googleapis.com/auth/cloud-platform"},
    "www.googleapis.com/oauth2/v2/userinfo": {"email": "user@example.invalid"},
    "cloudcode-pa.googleapis.com/v1internal:loadCodeAssist": {
        "currentTier": {"id": "standard-tier"},
        "cloudaicompanionProject": "project-dummy",
    },
    "api.github.com/copilot_internal/user": {
        "login": "user",
        "copilot_plan": "individual",
        "chat_enabled": True,
        "endpoints": {"api": f"https://{_COPILOT}"},
    },
    "api.github.com/user": {"login": "user", "id": 1},
    f"{_COPILOT}/models": {
        "data": [
            {
                "id": "claude-haiku-4.5",
                "name": "Haiku",
                "model_picker_enabled": True,
                "policy": {"state": "enabled"},
                "supported_endpoints": ["/v1/messages"],
                "capabilities": {
                    "type": "chat",
                    "limits": {"max_context_window_tokens": 200_000, "max_prompt_tokens": 128_000},
                    "supports": {"tool_calls": True, "streaming": True},
                },
            }
        ]
    },
}
