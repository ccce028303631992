// Reviews, the acted-on rate, cost and time: over the days, and by repository.

import { address, go } from "../address.js";
import { get } from "../api.js";
import { chart, shares } from "../charts.js";
import { h } from "../dom.js";
import { atLeast, compact, count, dollars, duration, percent, t } from "../language.js";
import { card, empty, heading, select, table } from "../widgets.js";
import { countedLater, OUTCOMES } from "../words.js";

export default async function overview({ days = "30", repository }) {
  const { total, by_day, by_repository, repositories } = await get("statistics", { days, repository });
  const change = (changed) => go(address("", { days, repository, ...changed }));
  const periods = ["7", "30", "90"].map((days) => [days, t("Last {days} days", { days })]);
  const names = [["", t("All repositories")], ...repositories.map((name) => [name, name])];
  const tools = [
    select(t("Repository"), names, repository, (repository) => change({ repository })),
    select(t("Period"), periods, days, (days) => change({ days })),
  ];
  const top = heading(t("Overview"), { under: t("What the reviews cost, and what came of them."), tools });
  if (!total.reviews && !total.tokens) {
    const advice = repositories.length
      ? t("Open a pull request in one of your repositories, and its review will be counted here.")
      : t("Install the GitHub App on a repository, then open a pull request there.");
    return [top, card(null, empty(t("No reviews in this period"), advice))];
  }

  const measure = (key, name, format, remark, { figure = format(total[key]), ...options }) => {
    const points = Object.entries(by_day).map(([day, figures]) => [day, figures[key]]);
    const words = h("p.figure", h("b", figure), h("span.muted", remark));
    return h("section.card.measure", h("h2", name), words, chart(name, points, { format, ...options }));
  };
  const apart = { leading: percent(total.acted_on_leading), folded: percent(total.acted_on_folded) };
  const actedOn = [
    t("fixed, of the findings no longer open"),
    h("br"),
    t("leading {leading} · folded {folded}", apart),
  ];
  const measures = h(
    ".measures",
    measure("reviews", t("Reviews"), count, t("{count} partial or failed", { count: total.incomplete }), {
      bars: true,
    }),
    measure("acted_on", t("Acted on"), percent, actedOn, { top: 1 }),
    measure("cost_per_review", t("Cost per review"), dollars, spending(total), { figure: perReview(total) }),
    measure("seconds_per_review", t("Time per review"), duration, t("median"), { top: longest(by_day) }),
  );
  const repositoriesCard = card(
    t("By repository"),
    byRepository(by_repository),
    legend(total.outcomes),
    countedLater(),
  );
  return [top, measures, repositoriesCard];
}

const perReview = (figures) => atLeast(figures.cost_per_review, figures.unpriced_reviews);

function spending({ cost, tokens, unpriced_tokens }) {
  const figures = { cost: dollars(cost), tokens: compact(tokens - unpriced_tokens), more: compact(unpriced_tokens) };
  return [
    cost !== null && [t("{cost} for {tokens} tokens, all work counted", figures), h("br")],
    unpriced_tokens && t("{more} tokens are unpriced: set their models' prices", figures),
  ];
}

/** In whole minutes, once a review takes one. */
function longest(days) {
  const most = Math.max(...Object.values(days).map((figures) => figures.seconds_per_review));
  return most > 60 ? Math.ceil(most / 120) * 120 : undefined;
}

function byRepository(repositories) {
  const columns = [
    [t("Repository"), "name"],
    [t("Reviews"), "number"],
    [t("Findings"), "wide"],
    [t("Acted on"), "number"],
    [t("Cost per review"), "number"],
    [t("Time per review"), "number"],
    [t("Spent"), "number"],
  ];
  const busiest = Object.entries(repositories).sort(([, a], [, b]) => b.reviews - a.reviews);
  const rows = busiest.map(([repository, figures]) => [
    h("a", { href: address("runs", { repository }) }, repository),
    count(figures.reviews),
    shares(Object.keys(OUTCOMES).map((outcome) => [figures.outcomes[outcome] ?? 0, outcome])),
    percent(figures.acted_on),
    perReview(figures),
    duration(figures.seconds_per_review),
    figures.cost === null && figures.tokens
      ? t("{count} tokens", { count: compact(figures.tokens) })
      : atLeast(figures.cost, figures.unpriced_tokens),
  ]);
  return table(columns, rows);
}

function legend(outcomes) {
  const key = ([outcome, [name]]) => h(`span.${outcome}`, name, h("b", count(outcomes[outcome] ?? 0)));
  return h("p.legend", Object.entries(OUTCOMES).map(key));
}
