// Loaded into Pi to renew a login. Asking for the key makes it refresh, and with no prompt it then exits.
export default function (pi) {
  pi.on("session_start", async (_, { modelRegistry: models }) => {
    const provider = process.env.ARMRUNNER_PI_PROVIDER;
    // Only the first says why it failed, and the earlier line lacks it.
    const asked = models.getProviderAuth?.(provider) ?? models.getApiKeyForProvider(provider);
    await asked.catch((error) => console.error(`Error: ${error.message}`));
  });
}
