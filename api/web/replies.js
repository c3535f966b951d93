// The members of the server's replies that this page reads. Only the type checker loads this file.

/** @import { Json } from "./json.js" */

/** @typedef {{name: string, scopes: string[], attempt_id: string | null}} Caller */

/**
 * @typedef {object} Review
 * @property {string} attempt_id
 * @property {string} handoff_id
 * @property {string} resource_id
 * @property {string} task_or_gate
 * @property {number} question_bytes
 * @property {string} claimed_at
 * @property {string} expires_at
 */

/**
 * @typedef {object} Packet
 * @property {string} attempt_id
 * @property {string} handoff_id
 * @property {string} resource_id
 * @property {string} task_or_gate
 * @property {string} fingerprint
 * @property {Map<string, Json>} question
 * @property {string} expires_at
 */

/** @typedef {{usd: number | null, tokens: number | null}} Amount */
/** @typedef {{result_hash: string, verdict: Json, polarity: string}} Completed */

/**
 * @typedef {object} Provenance
 * @property {string} worker_session_id
 * @property {string} transport
 * @property {string} attested_by
 * @property {string | null} route
 * @property {string | null} model
 * @property {string | null} [reviewer]
 * @property {string} [node]
 * @property {string} [carried_from]
 */

/**
 * @typedef {object} Attempt
 * @property {string} attempt_id
 * @property {number} number
 * @property {string} status
 * @property {string | null} code
 * @property {string | null} detail
 * @property {{polarity: string} | null} answer
 * @property {{polarity: string} | null} late_answer
 * @property {Provenance} provenance
 * @property {(Amount & {is_worst_case: boolean}) | null} cost
 * @property {string} claimed_at
 * @property {string} expires_at
 * @property {string | null} ended_at
 */

/**
 * @typedef {object} Receipt
 * @property {string} receipt_id
 * @property {string} consumer
 * @property {string} effect
 * @property {string | null} detail
 * @property {string} recorded_at
 * @property {string} [handoff_id]
 * @property {string} [event_id]
 * @property {number} [call]
 */

/**
 * Another handoff on the same question.
 * @typedef {object} Tie
 * @property {string | null} handoff_id
 * @property {string} [task_or_gate]
 * @property {string} [state]
 * @property {Json} [verdict]
 * @property {string | null} [polarity]
 */

/** @typedef {Tie & {name: string, tie_break: boolean, target_worker_class: string}} Seat */
/** @typedef {{seats: string[], decides: string[]}} Rung */
/** @typedef {{votes_needed?: number, rungs?: Rung[], different_models: boolean, seats: Seat[]}} Panel */
/** @typedef {Tie & {caller: string, reason?: string}} Appeal */

/**
 * @typedef {object} Asked
 * @property {string | null} pruned_at
 * @property {string} handoff_id
 * @property {string} source_session_id
 * @property {string} target_worker_class
 * @property {string} resource_id
 * @property {string} task_or_gate
 * @property {string} fingerprint
 * @property {string} state
 * @property {string[]} flags
 * @property {(Completed & {output?: Json, votes?: {handoff_id: string, output?: Json}[]}) | null} result
 * @property {Panel | null} panel
 * @property {string | null} seat_of
 * @property {Appeal | null} appeal_of
 * @property {Tie | null} appealed_as
 * @property {string} [follows]
 * @property {string} created_at
 */

/**
 * @typedef {object} Course
 * @property {boolean} semantic
 * @property {{status: string, cause: string, reason: string} | null} waiting
 * @property {{handoff_id: string, task_or_gate: string, state: string}[]} related
 * @property {{session_id: string, caller: string}[]} askers
 * @property {Attempt[]} attempts
 * @property {string[]} owed_to
 * @property {Receipt[]} receipts
 * @property {Json} [question]
 */

/** @typedef {Asked & Course} Handoff */

/** @typedef {{version: number, input_hash: string, first_asked_at: string, handoffs: Asked[]}} Version */
/** @typedef {{versions: Version[], more: boolean}} History */

/**
 * @typedef {object} Audit
 * @property {boolean} ok
 * @property {number} handoffs
 * @property {number} results
 * @property {number} receipts
 * @property {number} journal_entries
 * @property {number} fault_count
 * @property {{handoff_id: string | null, detail: string}[]} faults
 */

/**
 * @typedef {object} Route
 * @property {string} name
 * @property {string | null} node
 * @property {string} kind
 * @property {string[]} classes
 * @property {string | null} model
 * @property {number} concurrency
 * @property {number} running
 * @property {string} health
 * @property {string | null} trouble
 * @property {string | null} paused_until
 * @property {{at: string, status: string, code: string | null} | null} last_call
 * @property {boolean} [eligible]
 * @property {string} [why]
 */

/**
 * @typedef {object} Budget
 * @property {string} session_id
 * @property {Amount} cap
 * @property {Amount} spent
 * @property {Amount} reserved
 * @property {number} unpriced_calls
 */

/**
 * @typedef {object} Overview
 * @property {Record<string, number>} handoffs
 * @property {number} deliveries_owed
 * @property {number} effects_in_doubt
 * @property {Budget[]} sessions
 */

/** @typedef {{name: string, state: string, address: string | null}} Server */
/** @typedef {Server & {since: string, routes: string[], capacity: number, running: number}} WorkerNode */
/** @typedef {{epoch: number | null, servers: Server[], nodes: WorkerNode[]}} Cluster */

export {};
