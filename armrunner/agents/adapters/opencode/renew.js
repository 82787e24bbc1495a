// Loaded into OpenCode to renew a login, which it does just before a model request. That request is never sent.
export const renew = async () => {
  const { fetch } = globalThis;
  globalThis.fetch = Object.assign(async (address, options) => {
    if (String(options?.body).includes("armrunner-renewal")) process.exit(0);
    return fetch(address, options);
  }, fetch);
  return {
    async event({ event: { type, properties } }) {
      if (type !== "session.status" || properties.status.type !== "retry") return;
      console.error(`Error: ${properties.status.message}`);
      process.exit(1);
    },
  };
};
