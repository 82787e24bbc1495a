// Loaded into Pi after the arm's extensions. It applies the arm's tool lists, which Pi's flags cannot
// express on both package lines, and reports the tools that the model is about to be offered.
// It also tells what the stream does not: a provider's Retry-After, and when Pi has nothing left to do.
import { writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const { allowed, denied, servers } = JSON.parse(process.env.ARMRUNNER_PI_TOOLS);
const plain = (name) => name.replace(/\W/g, "_");
const prefixes = servers.map((server) => `mcp__${plain(server)}__`);
const tell = (mark, facts) => writeSync(2, `\nARMRUNNER_${mark} ${JSON.stringify(facts)}\n`);

// Pi's own retries come after 2, 4 and 8 s, whatever the provider asks for.
function heedRetryAfter(pi) {
  let asking = false; // any other request is a tool's, to some other server
  let notBefore = 0;
  pi.on("before_provider_request", () => void (asking = true));
  pi.on("message_end", ({ message }) => void (asking &&= message.role !== "assistant"));
  const { fetch } = globalThis;
  globalThis.fetch = async (...request) => {
    if (!asking) return fetch(...request);
    if (notBefore > Date.now()) await sleep(notBefore - Date.now());
    const response = await fetch(...request);
    const header = response.headers.get("retry-after");
    if (response.ok) asking = false;
    if (header && (response.status === 429 || response.status >= 500)) {
      notBefore = isNaN(header) ? Date.parse(header) : Date.now() + header * 1000;
      tell("WAIT", { seconds: Math.max(0, notBefore - Date.now()) / 1000 });
    }
    return response;
  };
}

// Pi awaits each extension's handler in turn, and ours come last. Even `agent_settled` may be followed by a new
// prompt or a slow shutdown, and the earlier line shuts down without waiting for the handlers of `agent_end`.
function tellWhenDone(pi) {
  let working = false;
  let quitting = false;
  const check = () => void (quitting && !working && tell("DONE", {}));
  pi.on("agent_start", () => void (working = true));
  pi.on("agent_end", () => {
    working = false;
    check();
  });
  pi.on("session_shutdown", ({ reason }) => {
    quitting = reason === "quit";
    check();
  });
}

export default function (pi) {
  function applyLists() {
    const active = pi.getActiveTools();
    const wanted = [...new Set([...(allowed ?? []), ...active])].filter((name) => !denied.includes(name));
    if (wanted.join() !== active.join()) pi.setActiveTools(wanted);
  }

  function report() {
    const all = pi.getAllTools().map((tool) => tool.name);
    const silent = servers.filter((_, index) => !all.some((name) => name.startsWith(prefixes[index])));
    tell("TOOLS", { active: pi.getActiveTools(), silent });
    // Pi would carry on with its built-in tools, and the user would pay to compare the baseline with itself.
    if (silent.length) process.exit(1);
  }

  pi.on("session_start", applyLists);
  pi.on("before_agent_start", applyLists);
  pi.on("agent_start", report);
  heedRetryAfter(pi);
  tellWhenDone(pi);
}
