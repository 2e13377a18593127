/** Every secret that this process has read, for the CLI to keep out of an error that did not come from the engine. */
export const knownSecrets = new Set<string>();
