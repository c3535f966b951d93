export { Client, hasPassed } from "./client.js";
export type { Asked, CallOptions, ClientOptions, Decided } from "./client.js";
export { decode } from "./contract.js";
export { AttemptFailed, Problem } from "./errors.js";
export { fingerprint, resultHash } from "./fingerprint.js";
export { parseJson, stringifyJson } from "./json.js";
export type { Operations } from "./operations.js";
export type * from "./wire.js";
export type { Handler, WorkOptions, WorkTerms } from "./worker.js";
