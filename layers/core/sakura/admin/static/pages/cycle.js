// Starts the stages of the memory cycle, and shows how each is getting on.

import { address } from "../address.js";
import { post, watch } from "../api.js";
import { fill, h } from "../dom.js";
import { t } from "../language.js";
import { button, dotted, prose, when } from "../widgets.js";
import { badge, KINDS, STATUSES } from "../words.js";
import commits from "./commits.js";

const STUCK_MILLISECONDS = 3_600_000; // a run that never ends must not keep its button off for good

/** `ended` is called when a run that was watched is over, since it may have changed files. */
export default function cycle(api, folder, ended) {
  const due = (left) =>
    left === null ? t("Runs only when asked.") : t("Reflections until the next one: {count}.", { count: left });
  const stages = folder.initialised
    ? [
        [
          "consolidate",
          t("Consolidate"),
          t("Folds reflections into SAKURA.md and memory.md."),
          due(folder.until_consolidation),
        ],
        ["extract", t("Extract"), t("Turns reflections into rules, docs and plans."), due(folder.until_extraction)],
      ]
    : [["init", t("Initialise"), t("Surveys the repository, and writes its first overview.")]];
  stages.push(["tidy", t("Tidy"), t("Merges entries that repeat each other, and retires stale ones.")]);

  const stage = ([kind, verb, ...about]) => {
    const progress = h(".progress", { role: "status" });
    const follow = async (run) => {
      const show = (run) => {
        start.disabled = run.status === "running" && Date.now() - new Date(run.started_at) < STUCK_MILLISECONDS;
        fill(progress, describe(run));
      };
      show(run);
      if (run.status === "running" && (await watch(run, progress, show)).status !== "running") ended();
    };
    const start = button("plain", verb, async () => void follow(await post(`${api}/jobs`, { kind })));
    const last = folder.jobs.find((run) => run.kind === kind);
    if (last) follow(last);
    return h("section.stage", h("header", h("h2", KINDS[kind]), start), h("small.muted", about.join(" ")), progress);
  };
  return h(".card.stages", stages.map(stage));
}

function describe(run) {
  const href = address("runs", { repository: run.repository, run: run.id });
  const link = h("a", { href }, t("See the run"));
  return [
    h(".tools", badge(STATUSES, run.status), h("small.muted", dotted(when(run.started_at), link))),
    h("small", prose(run.reason || t("Waiting for its turn"))),
    run.status !== "running" && commits(run, { brief: true }),
  ];
}
