// Makes many calls in one request.

import { Problem, post } from "./api.js";
import { parse } from "./json.js";

/**
 * The reply to each call, in order. If one is refused, all are.
 * @param {string} op
 * @param {Record<string, string | number | boolean>[]} bodies
 * @returns {Promise<any[]>}
 */
export async function callEach(op, bodies) {
  if (!bodies.length) return [];
  const operations = parse(JSON.stringify(bodies.map((body) => ({ op, body }))));
  /** @type {{results: {status: number, body: any}[]}} */
  const { results } = await post("/v1/batch", { operations });
  const refused = results.find(({ status }) => status >= 300);
  if (refused) throw new Problem(refused.status, refused.body);
  return results.map(({ body }) => body);
}
