// Every run, newest first.

import { address, go, remembered } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { atLeast, duration, t } from "../language.js";
import { button, card, dotted, empty, heading, paged, select, table, when } from "../widgets.js";
import { badge, KINDS, STATUSES } from "../words.js";
import oneRun, { secondsOf, titleOf, whereOf } from "./run.js";

export default async function runs({ repository, kind, status, run }) {
  if (run) return oneRun(repository, run);
  const filters = { repository, kind, status };
  const first = await get("runs", filters);
  const filter = (key, label, all, options) =>
    select(label, [["", all], ...options], filters[key], (value) => go(address("runs", { ...filters, [key]: value })));
  const tools = [
    filter(
      "repository",
      t("Repository"),
      t("All repositories"),
      first.repositories.map((name) => [name, name]),
    ),
    filter("kind", t("Kind"), t("All kinds"), Object.entries(KINDS)),
    filter(
      "status",
      t("Status"),
      t("Any status"),
      Object.entries(STATUSES).map(([key, [name]]) => [key, name]),
    ),
    button("plain", t("Refresh"), () => go(address("runs", filters))),
  ];
  const top = heading(t("Runs"), { under: t("Everything that Sakura did, or declined to do."), tools });
  if (!first.runs.length) {
    const advice = t("A run appears when a pull request or an issue is opened, and is kept for 90 days.");
    return [top, card(null, empty(repository || kind || status ? t("No run matches") : t("No runs yet"), advice))];
  }
  const next = ({ older }) => older && (() => get("runs", { ...filters, before: older }));
  return [top, remembered("runs", await paged(first, { items: (page) => page.runs, next, draw, linked: true }))];
}

function draw(runs) {
  const columns = [
    [t("Run"), "name"],
    [t("Status")],
    [t("Cost"), "number"],
    [t("Time"), "number"],
    [t("Started"), "number"],
  ];
  const rows = runs.map((run) => [
    [
      h("a", { href: address("runs", { repository: run.repository, run: run.id }) }, titleOf(run)),
      h("small.muted", dotted(run.title && KINDS[run.kind], whereOf(run), run.reason)),
    ],
    badge(STATUSES, run.status),
    atLeast(run.known_cost, run.unpriced_tokens),
    duration(secondsOf(run)),
    when(run.started_at),
  ]);
  return card(null, table(columns, rows));
}
