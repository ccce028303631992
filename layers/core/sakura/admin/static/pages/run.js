// One run: why it ended as it did, what it cost, and what it said or changed.

import { address, go, lastList } from "../address.js";
import { get, post, runPath, watch } from "../api.js";
import { fill, h } from "../dom.js";
import { atLeast, compact, count, duration, moment, t } from "../language.js";
import { user } from "../session.js";
import { button, card, dotted, fact, heading, notice, outside, paged, prose } from "../widgets.js";
import { badge, KINDS, STATUSES } from "../words.js";
import commits from "./commits.js";
import drawReceipt from "./receipt.js";

export const titleOf = (run) => run.title || (KINDS[run.kind] ?? run.kind);
export const whereOf = (run) => run.repository + (run.number ? ` #${run.number}` : "");
export const secondsOf = (run) => run.finished_at && (new Date(run.finished_at) - new Date(run.started_at)) / 1000;

export default async function oneRun(repository, id) {
  const detail = await get(runPath({ repository, id }));
  const element = h(".stack", draw(detail));
  watch(detail.run, element, (_, newer) => fill(element, draw(newer)));
  return element;
}

function draw(detail) {
  const { run, receipt } = detail;
  const path = runPath(run);
  const addressOf = (id) => address("runs", { repository: run.repository, run: id });
  const retry = async () => go(addressOf((await post(`${path}/retry`)).id));
  const top = heading(titleOf(run), {
    back: { href: lastList("runs"), name: t("Runs") },
    under: dotted(
      KINDS[run.kind],
      outside(run.url, whereOf(run)),
      run.head && h("code", run.head.slice(0, 7)),
      moment(run.started_at),
    ),
    tools: run.retried_as
      ? h("a", { href: addressOf(run.retried_as) }, t("Retried: see the new run"))
      : run.retriable && user().admin && button("primary", t("Retry"), retry),
  });
  const { usage } = run;
  const facts = h(
    "dl.card.facts",
    fact(t("Status"), badge(STATUSES, run.status)),
    fact(t("Time"), duration(secondsOf(run))),
    fact(
      t("Cost"),
      atLeast(run.known_cost, run.unpriced_tokens),
      run.unpriced_tokens && h("small.muted", t("{count} tokens unpriced", { count: compact(run.unpriced_tokens) })),
    ),
    fact(t("Model calls"), count(usage.model_calls)),
    fact(
      t("Tokens in"),
      compact(usage.input_tokens),
      h("small.muted", t("{count} cached", { count: compact(usage.cached_tokens) })),
    ),
    fact(t("Tokens out"), compact(usage.output_tokens)),
  );
  return [
    top,
    run.reason && notice(STATUSES[run.status][1] ?? "plain", prose(run.reason)),
    facts,
    receipt && drawReceipt(detail),
    user().admin && !receipt && run.status !== "running" && commits(run),
    user().admin && usage.model_calls && run.status !== "running" && transcript(path),
  ];
}

function transcript(path) {
  const speakers = { instructions: t("Instructions"), prompt: t("Prompt"), tool: t("Tool result"), model: t("Model") };
  const message = (said, index, all) => [
    said.conversation !== all[index - 1]?.conversation && h("h3", dotted(said.task, said.label)),
    h("details", { open: said.by === "model" }, h("summary", speakers[said.by]), h("pre", said.text)),
  ];
  const load = (offset) => get(`${path}/transcript`, { offset });
  const pages = {
    items: (page) => page.messages,
    next: ({ later }) => later && (() => load(later)),
    draw: (messages) =>
      messages.length ? messages.map(message) : h("p.muted", t("The transcript is no longer kept.")),
  };
  const body = h(
    "div",
    button("plain", t("Show what the models were told"), async () => fill(body, await paged(await load(), pages))),
  );
  return card(t("Transcript"), body);
}
