// The repositories, and how much Sakura remembers of each.

import { address, go, remembered } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { count, t } from "../language.js";
import { card, empty, fact, heading, paged, searchField } from "../widgets.js";
import folder from "./folder.js";

export default async function memory(parameters) {
  if (parameters.repository) return folder(parameters);
  const { containing } = parameters;
  const first = await get("repositories", { containing });
  const onchange = (event) => go(address("memory", { containing: event.target.value }));
  const filter = searchField(t("Find a repository"), { value: containing, onchange });
  const under = t("What Sakura has learned is Markdown in each repository's .sakura/ folder.");
  const top = heading(t("Memory"), { under, tools: (containing || first.later) && filter });
  if (!first.repositories.length) {
    return [
      top,
      card(null, empty(t("No repositories"), t("Install the GitHub App on a repository, and it appears here."))),
    ];
  }
  const next = ({ later }) => later && (() => get("repositories", { containing, offset: later }));
  const draw = (all) => h(".tiles", all.map(tile));
  const list = await paged(first, { items: (page) => page.repositories, next, draw, linked: true });
  return [top, remembered("memory", list)];
}

function tile({ name, allowed, initialised, files, entries, reflections, problem }) {
  const [tone, state] =
    (problem && ["bad", t("Cannot be read")]) ||
    (!allowed && ["warn", t("Not in allowed_accounts")]) ||
    (initialised ? ["good", t("Initialised")] : ["plain", t("Not initialised")]);
  const facts = [
    fact(t("Files"), count(files)),
    fact(t("Entries"), count(entries)),
    fact(t("Reflections"), count(reflections)),
  ];
  return h(
    "a.card.tile",
    { href: address("memory", { repository: name }) },
    h("header", h("h2", name), h(`span.badge.${tone}`, state)),
    problem ? h("p.muted", problem) : h("dl.facts", facts),
  );
}
