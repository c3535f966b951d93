// Prints contracts as Zod writes them. Each is the twin of a model in pydantic_contracts.py.
import { z } from "zod";

const verdict = z.enum(["pass", "reject"]);
const place = z.object({ line: z.int().min(1), quote: z.string().min(1).max(200) });
const slip = z.object({ kind: z.literal("slip"), place });
const gap = z.object({ kind: z.literal("gap"), after: place, words: z.int() });
const remark = z.object({
  text: z.string(),
  get replies() {
    return z.array(remark);
  },
});

const contracts = {
  nested: z.object({ verdict, first: place, others: z.array(place).max(3) }),
  optional: z.object({ verdict, note: z.string().optional(), score: z.number().min(0).max(1).optional() }),
  nullable: z.object({ verdict, note: z.string().nullable(), place: place.nullable() }),
  unions: z.object({
    verdict,
    chapter: z.union([z.int(), z.string()]),
    faults: z.array(z.discriminatedUnion("kind", [slip, gap])),
  }),
  enums: z.object({ verdict, severity: z.literal([1, 2, 3]), tone: z.enum(["warm", "cold"]).nullable() }),
  formats: z.object({ verdict, id: z.uuid(), at: z.iso.datetime(), by: z.email(), code: z.string().regex(/^[A-Z]\d+$/) }),
  map: z.object({ verdict, counts: z.record(z.string(), z.int()) }),
  tuple: z.object({ verdict, span: z.tuple([z.int(), z.string()]) }),
  recursive: z.object({ verdict, thread: remark }),
};

const written = (options) =>
  Object.fromEntries(Object.entries(contracts).map(([name, type]) => [name, z.toJSONSchema(type, options)]));

console.log(
  JSON.stringify({
    zod: written({}),
    "zod-defs": written({ reused: "ref" }),
    "zod-draft-7": written({ target: "draft-7", reused: "ref" }),
  }),
);
