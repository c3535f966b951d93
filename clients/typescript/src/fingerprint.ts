import { createHash } from "node:crypto";
import { jsonSchemaOf } from "./contract.js";
import { canonicalJson, parseJson } from "./json.js";
import type { Submission } from "./wire.js";

const BLANKS = ["null", "false", '""', "[]", "{}"];

function unlessBlank(value: unknown): unknown {
  return BLANKS.includes(canonicalJson(value ?? null)) ? undefined : value;
}

/** The fingerprint that the server gives this handoff's question. It does not check that the handoff is valid. */
export function fingerprint(handoff: Partial<Submission>): string {
  const { job } = handoff;
  const permissions = Object.entries(parseJson(canonicalJson(handoff.permissions ?? {})) as object);
  const granted = permissions.filter(([, value]) => value === true).map(([name]) => name);
  // A text's question does not name it, so that its verdict outlasts a rename.
  const subject = handoff.item?.source ? undefined : handoff.resource_id;
  const question = {
    v: 1,
    instructions: unlessBlank(handoff.instructions),
    artifact_refs: unlessBlank(handoff.artifact_refs),
    input_fingerprints: unlessBlank(handoff.input_fingerprints),
    context_policy: unlessBlank(handoff.context_policy),
    permissions: unlessBlank(granted.sort()),
    return_contract: jsonSchemaOf(handoff.return_contract) ?? undefined,
    ...(job && {
      contract_id: unlessBlank(job.contract_id),
      subject_id: unlessBlank(job.subject_id ?? subject),
      independent_gate: unlessBlank(job.independent_gate),
      input: job.input,
      rubric: job.rubric,
    }),
  };
  return hashOf(question);
}

/** The `result_hash` that the server gives this output. */
export function resultHash(output: unknown): string {
  return hashOf(output);
}

function hashOf(value: unknown): string {
  return `sha256:${createHash("sha256").update(canonicalJson(value)).digest("hex")}`;
}
