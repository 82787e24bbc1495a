// Loaded into OpenCode after the arm's plugins. It applies the arm's tool lists, which permissions cannot
// express (edit, write and apply_patch share one), and adds to the stream what `opencode run` keeps to itself.
const { unlisted, denied, plugins, variant, patience } = JSON.parse(process.env.ARMRUNNER_OPENCODE);
const safe = (name) => name.replace(/[^\w-]/g, "_");
const emit = (record, then) => process.stdout.write(`${JSON.stringify(record)}\n`, then);
const problem = (kind, message) => ({ type: "probe.problem", kind, message });
const giveUp = (kind, message) => new Promise(() => emit(problem(kind, message), () => process.exit(1)));

export const probe = async ({ client }) => {
  let mainSession, hidden, firstRetry;
  let status = "";
  let toldToWait = false;
  const started = new Set();

  // A retry notice leaves out the status, and whether its time is the provider's choice.
  const { fetch } = globalThis;
  globalThis.fetch = Object.assign(async (...request) => {
    status = "";
    const response = await fetch(...request);
    if (!response.ok) status = `${response.status} `;
    if (!response.ok) toldToWait = ["retry-after", "retry-after-ms"].some((name) => response.headers.has(name));
    return response;
  }, fetch);

  async function failedServers() {
    const servers = Object.entries((await client.mcp.status()).data ?? {});
    return servers.filter(([, server]) => !["connected", "disabled"].includes(server.status));
  }

  // OpenCode would carry on without the arm, and the user would pay to compare the baseline with itself.
  async function requireTheArm(model) {
    for (const path of plugins) {
      await import(path).catch((error) => giveUp("arm-not-loaded", `The plugin ${path} did not load: ${error}`));
    }
    for (const [name, server] of await failedServers()) {
      await giveUp("arm-not-loaded", `The MCP server '${name}' did not start: ${server.error ?? server.status}`);
    }
    if (variant !== "none" && !model.variants?.[variant]) {
      const levels = Object.keys(model.variants ?? {}).join(", ") || "none";
      await giveUp("arm-not-loaded", `OpenCode has no --thinking ${variant} for ${model.id}. It has: ${levels}.`);
    }
  }

  async function toolsToHide() {
    // A name that is listed twice is a plugin's own version of a built-in tool.
    const ids = unlisted.length && plugins.length ? ((await client.tool.ids()).data ?? []) : [];
    const builtins = unlisted.filter((name) => ids.indexOf(name) === ids.lastIndexOf(name));
    const servers = Object.keys((await client.mcp.status()).data ?? {});
    const served = servers.flatMap((server) => denied.map((name) => `${safe(server)}_${safe(name)}`));
    return Object.fromEntries([...builtins, ...denied, ...served].map((name) => [name, false]));
  }

  function onPart(part) {
    if (part.type === "step-finish") firstRetry = undefined;
    if (part.type === "tool" && part.state.status === "running" && !started.has(part.id)) {
      started.add(part.id);
      emit({ type: "probe.tool_start", part });
    }
    if (part.sessionID === mainSession) return;
    // A sub-agent's steps, in the form that the main agent's have.
    if (part.type === "step-finish") emit({ type: "step_finish", part });
    if (part.type === "text" && part.time?.end) emit({ type: "text", part });
    if (part.type === "tool" && ["completed", "error"].includes(part.state.status)) emit({ type: "tool_use", part });
  }

  // OpenCode's retries cannot be configured, and go on for over a minute.
  function onRetry({ message, next }) {
    firstRetry ??= Date.now();
    if (status && toldToWait) emit({ type: "probe.wait", seconds: (next - Date.now()) / 1000 });
    if (next - firstRetry >= patience * 1000 || !patience) giveUp("provider", status + message);
  }

  return {
    async "chat.message"({ sessionID }) {
      mainSession ??= sessionID;
    },
    async "chat.params"({ model, message }) {
      if (!hidden) {
        await requireTheArm(model);
        hidden = await toolsToHide();
      }
      for (const [name] of await failedServers()) emit(problem("crash", `The MCP server '${name}' died.`));
      message.tools = { ...message.tools, ...hidden };
    },
    async event({ event: { type, properties } }) {
      if (type === "message.part.updated") onPart(properties.part);
      if (type === "session.status" && properties.status.type === "retry") onRetry(properties.status);
    },
  };
};
