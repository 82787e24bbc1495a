// Gemini CLI lists skills in the order in which Node's threads find them, so two launches may send different prompts.
// One thread finds them in order. Its size is fixed at its first job, after which the agent's own commands get none of this.
const size = process.env.UV_THREADPOOL_SIZE;
process.env.UV_THREADPOOL_SIZE = "1";
require("node:fs").stat(".", () => {});

const options = process.env.NODE_OPTIONS.replace(/ ?--require "[^"]*steady\.cjs"$/, "");
for (const [name, value] of [["UV_THREADPOOL_SIZE", size], ["NODE_OPTIONS", options]]) {
  if (value) process.env[name] = value;
  else delete process.env[name];
}
