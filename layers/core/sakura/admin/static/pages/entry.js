// Under an entry's text: how far it is trusted, why, and where it came from.

import { shares } from "../charts.js";
import { h } from "../dom.js";
import { count, percent, t } from "../language.js";
import { dotted, fact, notice, outside } from "../widgets.js";
import { badge, OUTCOMES, STANDINGS } from "../words.js";

export default function entryFacts(entry) {
  const { standing, error, confidence, record, open_findings, learned, author, paths, sources, evidence } = entry;
  if (error) return notice("bad", t("No review gets this entry, since it is broken: {error}", { error }));
  const outcomes = Object.entries({ ...record, open: open_findings }).filter(([, times]) => times);
  const tally = outcomes.map(([outcome, times]) => h(`span.${outcome}`, OUTCOMES[outcome][0], h("b", count(times))));
  const ground = ({ path, quote, holds }) =>
    h("li", dotted(h("code", path), quote && h("code", quote)), !holds && [" ", h("span.badge.warn", t("Gone"))]);
  return h(
    ".entry",
    h(
      "dl.facts",
      fact(t("Status"), badge(STANDINGS, standing)),
      fact(t("Confidence"), percent(confidence), shares([[confidence, "fixed"]], 1)),
      fact(t("Findings that cited it"), tally.length ? h(".legend", tally) : h("small.muted", t("None yet"))),
    ),
    h(
      "dl.pairs",
      fact(t("Written by"), learned ? "Sakura" : author || t("A person")),
      fact(t("Applies to"), paths.length ? dotted(...paths.map((path) => h("code", path))) : t("Every file")),
      sources.length &&
        fact(
          t("Sources"),
          h(
            "ul",
            sources.map((source) => h("li", outside(source))),
          ),
        ),
      evidence.length && fact(t("Evidence"), h("ul", evidence.map(ground))),
    ),
  );
}
