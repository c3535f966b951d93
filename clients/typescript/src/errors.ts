/** A call was refused, or could not be made. Act on `code`; the message is for a person. */
export class Problem extends Error {
  override readonly name = "Problem";
  /** A stable word, such as `version_conflict`. */
  declare readonly code: string;
  /** Null if no reply is behind it. */
  declare readonly status: number | null;
  declare readonly detail: string;
  /** The field at fault. */
  declare readonly pointer?: string;
  /** With `semantic_invalid`. */
  declare readonly reasons?: string[];
  /** With `already_asked`, and when `wait` finds that no result will come. */
  declare readonly handoff_id?: string;
  /** With `version_conflict`. */
  declare readonly version?: number;
  /** With `store_unavailable`: the write may have taken effect, and a repeat with this key gets its answer. */
  declare readonly request_key?: string;

  constructor(members: Omit<Problem, keyof Error>, options?: { cause?: unknown }) {
    super(`${members.code}: ${members.detail}`, options);
    for (const name of MEMBERS)
      if (members[name] !== undefined) Object.assign(this, { [name]: members[name] });
  }
}

const MEMBERS = [
  "code",
  "status",
  "detail",
  "pointer",
  "reasons",
  "handoff_id",
  "version",
  "request_key",
] as const;

/** A handler throws this to say why it has no answer. The server stores the reason. */
export class AttemptFailed extends Error {
  override readonly name = "AttemptFailed";
  /** The least wait before the next attempt. */
  readonly retry_after_ms: number | undefined;
  /** What there was of a cut-off reply, so that a reject in it is noted. */
  readonly partial_text: string | undefined;

  constructor(reason: string, members: { retry_after_ms?: number; partial_text?: string } = {}) {
    super(reason);
    this.retry_after_ms = members.retry_after_ms;
    this.partial_text = members.partial_text;
  }
}
