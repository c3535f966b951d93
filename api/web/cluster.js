// The servers and the worker nodes, for the overview.

/** @import { Cluster, Server, WorkerNode } from "./replies.js" */
import { h } from "./dom.js";
import { count } from "./format.js";
import { badge, empty, name, section, table, when } from "./widgets.js";

/** @param {Server | WorkerNode} member */
function memberCell(member) {
  return [name(member.name), member.address && h("small", {}, name(member.address))];
}

/** @param {WorkerNode} node */
function nodeRow(node) {
  return {
    key: node.name,
    cells: [
      memberCell(node),
      [badge(node.state), h("small", {}, when(node.since))],
      node.routes.map((each, index) => [index > 0 && ", ", name(each)]),
      `${count(node.running)} of ${count(node.capacity)}`,
    ],
  };
}

/** Nothing for a server that is in no cluster. @param {Cluster} cluster */
export function clusterSections({ epoch, servers, nodes }) {
  const serverRows = servers.map((server) => ({
    key: server.name,
    cells: [
      memberCell(server),
      [badge(server.state), server.state === "active" && epoch !== null && h("small", {}, `epoch ${epoch}`)],
    ],
  }));
  return (
    servers.length > 0 && [
      section("Servers", table(["Server", "State"], serverRows)),
      section(
        "Nodes",
        nodes.length
          ? table(["Node", "State", "Routes", "Running"], nodes.map(nodeRow))
          : empty("No node has joined."),
      ),
    ]
  );
}
